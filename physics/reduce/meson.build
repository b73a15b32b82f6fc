sources += files('reduce.c')
kernel_modules += [
  {'name': 'reduce_lanes', 'source': files('lanes_kernels.c'), 'tiers': ['f64']},
  {'name': 'reduce_combine', 'source': files('combine_kernels.c'), 'tiers': ['f64']},
]
