# What `meson install` adds to the program, its helper and the policies. docs/library.md has the list.

# OpenMP's threads outlive a call, so the code that they run must never be unloaded.
liborchestrate = shared_library('orchestrate', link_whole: internals, dependencies: dependencies,
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  version: meson.project_version(), install: true)

install_headers('../../include/orchestrate.h')
foreach header : ['description', 'model', 'results', 'settings', 'types']
  install_headers('../../include/orchestrate/@0@.h'.format(header), subdir: 'orchestrate')
endforeach
install_headers('../../numerics/df64/df64.h', '../../numerics/df64/df64_math.h', subdir: 'orchestrate')
import('pkgconfig').generate(liborchestrate,
  description: 'Runs a flow on one device while another checks it')

install_man('orchestrate.1')
install_data('completion.bash', rename: 'orchestrate',
  install_dir: get_option('datadir') / 'bash-completion/completions')
