sources += files('crew.c', 'describe.c', 'front.c', 'sharing.c', 'slab.c')
