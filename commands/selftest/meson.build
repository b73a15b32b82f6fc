sources += files('checklist.c', 'command.c', 'concurrency.c', 'kernels.c', 'libraries.c', 'links.c',
  'models.c', 'rates.c')
