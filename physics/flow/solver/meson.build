sources += files('graphs.c', 'jitter.c', 'developed.c', 'mover.c', 'timing.c',
  'openings.c', 'problem.c', 'reflect.c', 'statics.c')
kernel_modules += {'name': 'state_jitter', 'source': files('jitter_kernels.c'), 'halves': true}
