subdir('mpi')
sources += files('launcher.c', 'ranks.c', 'affinity.c')
configure_file(output: 'built_plugin.h',
  configuration: {'BUILT_PLUGIN': '"@0@/mpi/orchestrate-mpi.so"'.format(meson.current_build_dir())})
