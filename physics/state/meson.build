sources += files('convert.c', 'jitter.c', 'reflect.c')
kernel_modules += [
  {'name': 'state_widen', 'source': files('widen_kernels.c'), 'tiers': ['f64']},
  {'name': 'state_rearrange', 'source': files('rearrange_kernels.c'), 'tiers': ['f64']},
  {'name': 'state_jitter', 'source': files('jitter_kernels.c'), 'halves': true},
]
