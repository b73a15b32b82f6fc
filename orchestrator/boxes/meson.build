sources += files('chunks.c', 'convert.c', 'guard_sums.c', 'parallel.c', 'reduce.c', 'spool.c')
kernel_modules += [
  {'name': 'guard', 'source': files('guard_kernels.c'), 'halves': true},
  {'name': 'reduce_lanes', 'source': files('lanes_kernels.c'), 'tiers': ['f64']},
  {'name': 'reduce_combine', 'source': files('combine_kernels.c'), 'tiers': ['f64']},
  {'name': 'state_widen', 'source': files('widen_kernels.c'), 'tiers': ['f64']},
  {'name': 'state_rearrange', 'source': files('rearrange_kernels.c'), 'tiers': ['f64']},
]
