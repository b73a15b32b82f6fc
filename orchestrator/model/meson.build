sources += files('arrays.c', 'case.c', 'system.c')
