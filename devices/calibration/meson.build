sources += files('bandwidth.c', 'cache.c', 'machine.c', 'machine_file.c', 'measure.c', 'timing.c')

kernel_modules += [
  {'name': 'probe_sweep', 'source': files('sweep_kernels.c'), 'tiers': ['f32']},
  {'name': 'probe_arithmetic', 'source': files('arithmetic_kernels.c')},
  {'name': 'probe_functions', 'source': files('function_kernels.c')},
]
