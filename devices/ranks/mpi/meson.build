mpi = dependency('mpi', language: 'c', required: get_option('mpi'))
mpi_plugin = []
if mpi.found()
  mpi_plugin = shared_module('orchestrate-mpi', 'plugin.c', name_prefix: '',
    include_directories: root, dependencies: [mpi.as_system(), dependency('threads')],
    install: true, install_dir: get_option('libexecdir'))
endif
