sources += files('discovery.c')
