sources += files('bandwidth.c', 'cache.c', 'helper.c', 'machine.c', 'machine_file.c', 'measure.c',
  'timing.c')

kernel_modules += [
  {'name': 'probe_sweep', 'source': files('sweep_kernels.c'), 'tiers': ['f32']},
  {'name': 'probe_arithmetic', 'source': files('arithmetic_kernels.c')},
  {'name': 'probe_functions', 'source': files('function_kernels.c')},
]

built_probe = configuration_data()
built_probe.set_quoted('BUILT_PROBE', meson.current_build_dir() / 'probe/orchestrate-probe',
  description: 'For programs that are run from the build folder.')
configure_file(output: 'built_probe.h', configuration: built_probe)
