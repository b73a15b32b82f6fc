kernel_modules += {'name': 'reduce_lanes', 'source': files('lanes_kernels.c'), 'tiers': ['f64']}
