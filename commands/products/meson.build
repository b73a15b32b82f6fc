sources += files('evaluation.c', 'multiplier.c')
kernel_modules += {'name': 'products', 'source': files('product_kernels.c'),
                   'tiers': ['f32', 'df64', 'f64']}
