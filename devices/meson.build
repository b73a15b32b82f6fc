sources += files('address_space.c', 'companion.c', 'deadline.c', 'device.c', 'kept_cores.c',
  'library.c', 'topology.c')
dependencies += dependency('hwloc', version: '>=2.1')

# Each includes only from the files above and from the folders before it.
subdir('helper')
subdir('fft')
subdir('gemm')
subdir('cpu')
subdir('cuda')
subdir('opencl')
subdir('registry')
subdir('link')
subdir('ranks')
subdir('calibration')
