# What `meson install` adds to the program, its helper and the policies. docs/library.md has the list.

# OpenMP's threads outlive a call, so the code that they run must never be unloaded. A wheel cannot
# hold links, so there the file has the name that the loader asks for.
liborchestrate = shared_library('orchestrate', link_whole: internals, dependencies: dependencies,
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  kwargs: get_option('python') ? {'soversion': 0} : {'version': meson.project_version()},
  install: true, install_dir: install_dirs['lib'])

headers = install_dirs['include'] / 'orchestrate'
install_data('../../include/orchestrate.h', install_dir: install_dirs['include'])
foreach header : ['description', 'figures', 'kernels', 'model', 'products', 'results', 'settings', 'types']
  install_data('../../include/orchestrate/@0@.h'.format(header), install_dir: headers)
endforeach
install_data('../../numerics/df64/df64.h', '../../numerics/df64/df64_math.h', install_dir: headers)
install_subdir('../../numerics', install_dir: headers / 'dialect', exclude_files: 'tier.h')

configure_file(input: 'orchestrate-build', output: 'orchestrate-build', format: 'cmake@',
  configuration: {'LIBDIR': get_option('python') ? 'lib' : get_option('libdir'),
                  'INCLUDEDIR': get_option('python') ? 'include' : get_option('includedir')},
  install_dir: install_dirs['bin'], install_mode: 'rwxr-xr-x')

if get_option('python')
  subdir_done()
endif
import('pkgconfig').generate(liborchestrate,
  description: 'Runs a simulation on one device while another checks it')
install_man('orchestrate.1')
install_data('completion.bash', rename: 'orchestrate',
  install_dir: get_option('datadir') / 'bash-completion/completions')
