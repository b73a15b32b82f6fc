sources += files('csv.c', 'hdf5_driver.c', 'hdf5_file.c', 'seal.c')
dependencies += dependency('hdf5', version: '>=1.10.2', method: 'pkg-config', include_type: 'system')
