sources += files('cpu.c', 'host_limits.c', 'team.c')
dependencies += dependency('openmp', required: get_option('openmp'))
