sources += files('load_order.c', 'pass.c', 'sampler.c', 'samples.c', 'search.c')
kernel_modules += [
  {'name': 'sample_vector', 'source': files('vector_kernels.c'), 'tiers': ['f64']},
  {'name': 'sample_scalar', 'source': files('scalar_kernels.c'), 'tiers': ['f64']},
]
