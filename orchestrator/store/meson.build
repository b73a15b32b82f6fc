sources += files('checkpoint_read.c', 'checkpoint_write.c', 'folder.c')
