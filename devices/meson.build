sources += files('companion.c', 'deadline.c', 'device.c', 'discovery.c', 'kept_cores.c', 'library.c',
                 'topology.c')
dependencies += dependency('hwloc', version: '>=2.1')

subdir('cpu')
subdir('cuda')
subdir('link')
subdir('ranks')
subdir('calibration')
subdir('fft')
subdir('gemm')
