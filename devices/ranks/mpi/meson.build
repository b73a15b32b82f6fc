mpi = dependency('mpi', language: 'c', required: get_option('mpi'))

# Debian has mpicc in one package and the header in another. Meson would remember a failed check.
mpicc = find_program('mpicc', required: false)
mpi_compiles = not mpicc.found() or run_command(mpicc, '-M', '-include', 'mpi.h', '-x', 'c',
  '/dev/null', check: get_option('mpi').enabled()).returncode() == 0

mpi_plugin = []
if mpi.found() and mpi_compiles
  mpi_plugin = shared_module('orchestrate-mpi', 'plugin.c', name_prefix: '',
    include_directories: root, dependencies: [mpi.as_system(), dependency('threads')],
    install: true, install_dir: install_dirs['libexec'])
endif
