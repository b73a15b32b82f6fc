sources += files('graphs.c', 'jitter.c', 'problem.c', 'reflect.c')
kernel_modules += {'name': 'state_jitter', 'source': files('jitter_kernels.c'), 'halves': true}
