project('orchestrate', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=2', 'debug=false',
                    'b_staticpic=true', 'pkgconfig.relocatable=true'])

compiler = meson.get_compiler('c')
root = include_directories('.')

# One tier gives the same bits everywhere only if the compiler fuses nothing by itself.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno',
  '-fvisibility=hidden', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  '-Wno-missing-field-initializers', language: 'c')

add_project_arguments('-DORCHESTRATE_VERSION="@0@"'.format(meson.project_version()), language: 'c')

subdir('meson/cuda')

# The Python package holds an installation of its own, laid out as any other.
install_dirs = {}
foreach name : ['bin', 'lib', 'libexec', 'include']
  install_dirs += {name: get_option(name + 'dir')}
endforeach
if get_option('python')
  subdir('python')
endif

# Each folder adds to these.
sources = []
kernel_modules = []
dependencies = [compiler.find_library('m'), dependency('threads'), dependency('dl'),
                dependency('jansson', version: '>=2.14'), dependency('libxxhash')]

subdir('support')
subdir('devices')
subdir('policies')
subdir('orchestrator')
subdir('physics')
subdir('report')
subdir('commands')
if get_option('tests')
  subdir('tests/kernels')
endif
subdir('meson/kernels')

# Tests link this archive, in which internal names are visible too.
internals = static_library('internals', sources,
  include_directories: root, dependencies: dependencies, objects: kernel_objects)
internals_dependency = declare_dependency(
  include_directories: root, dependencies: dependencies, link_with: internals)

subdir('devices/calibration/probe')
subdir('commands/cli')

# The program holds the library's code itself, so it runs from wherever it is put. It also answers
# to the library's name, so that a model which it loads finds the library there.
program = executable('orchestrate', cli_sources, link_depends: mpi_plugin,
  include_directories: 'include', link_whole: internals, dependencies: dependencies,
  link_args: ['-Wl,--export-dynamic-symbol=orch_*', '-Wl,-soname,liborchestrate.so.0'],
  install: true, install_dir: install_dirs['bin'])
subdir('meson/install')
if get_option('tests')
  subdir('tests')
endif
