sources += files('devices.c', 'hardware.c', 'routes.c')
sources += files('selftest/checklist.c', 'selftest/command.c', 'selftest/kernels.c',
  'selftest/libraries.c', 'selftest/links.c', 'selftest/rates.c')
