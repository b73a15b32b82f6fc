sources += files('change.c', 'getters.c', 'keys.c', 'normalise.c', 'read.c', 'scanner.c',
  'settings.c', 'write.c')
