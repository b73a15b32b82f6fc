sources += files('device.c', 'discovery.c', 'patience.c', 'topology.c')
dependencies += dependency('hwloc', version: '>=2.1')

subdir('cpu')
subdir('cuda')
subdir('link')
subdir('calibration')
subdir('fft')
subdir('gemm')
