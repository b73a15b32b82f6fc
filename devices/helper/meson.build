sources += files('helper.c')

built_probe = configuration_data()
built_probe.set_quoted('BUILT_PROBE', meson.project_build_root() / 'devices/calibration/probe/orchestrate-probe',
  description: 'For programs that are run from the build folder.')
configure_file(output: 'built_probe.h', configuration: built_probe)
