sources += files('checkpoint_read.c', 'checkpoint_write.c', 'clearing.c', 'folder.c', 'lock.c')
