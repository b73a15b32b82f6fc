# Kernels that only tests launch. They are built with the product's, so the simulated cards run them.
kernel_modules += {'name': 'visit', 'source': files('visit_kernels.c'), 'tiers': ['f32']}
kernel_modules += {'name': 'exponential', 'source': files('exponential_kernels.c')}
