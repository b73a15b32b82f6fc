sources += files('bytes.c', 'checkpoint_read.c', 'checkpoint_write.c', 'csv.c', 'field_file.c',
                 'field_writer.c', 'folder.c', 'hdf5_driver.c', 'hdf5_file.c', 'spool.c', 'seal.c')
dependencies += dependency('hdf5', version: '>=1.10.2', method: 'pkg-config',
                           include_type: 'system')
