sources += files('cpu.c', 'host_limits.c', 'target.c', 'team.c', 'team_size.c')
kernel_modules += {'name': 'cpu_check', 'source': files('check_kernels.c'), 'halves': true}
dependencies += dependency('openmp', required: get_option('openmp'))
