subdir('link')
subdir('calibration')
subdir('fft')
subdir('gemm')
