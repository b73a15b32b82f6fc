sources += files('arrays.c', 'case.c', 'kernels.c', 'system.c')
