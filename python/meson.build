package = import('python').find_installation().get_install_dir(pure: false) / 'orchestrate'
install_subdir('orchestrate', install_dir: package, strip_directory: true,
  exclude_directories: '__pycache__')
foreach name, _ : install_dirs
  install_dirs += {name: package / 'native' / name}
endforeach

# OpenBLAS is loaded on demand, by way of an empty library that needs it. So the tool that gathers a
# wheel's libraries finds it too.
add_project_arguments('-DOPENBLAS_FILE="$ORIGIN/../lib/liborchestrate-blas.so"', language: 'c')
shared_library('orchestrate-blas', configure_file(output: 'empty.c', command: ['touch', '@OUTPUT@']),
  dependencies: dependency('openblas'), override_options: 'b_asneeded=false',
  link_args: '-Wl,--no-as-needed', install: true, install_dir: install_dirs['lib'])
