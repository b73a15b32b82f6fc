sources += files('distributed.c', 'local_slabs.c', 'slab.c')
