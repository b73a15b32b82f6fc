sources += files('cpu_gemm.c', 'openblas.c', 'preparation.c')
kernel_modules += {'name': 'gemm_shorten', 'source': files('shorten_kernels.c'), 'tiers': ['f32']}

# Only its header: the library is loaded when a product is first asked for.
dependencies += dependency('openblas').partial_dependency(compile_args: true)
