sources += files('checklist.c', 'command.c', 'kernels.c', 'libraries.c', 'links.c', 'rates.c')
