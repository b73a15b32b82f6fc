sources += files('basis.c', 'cpu_fft.c', 'fft.c', 'planner.c', 'tile.c', 'yardstick.c')
dependencies += [dependency('fftw3'), dependency('fftw3f')]
if not get_option('openmp').disabled()
  dependencies += compiler.find_library('fftw3_omp')
endif

if have_cuda and have_cufft
  kernel_modules += {'name': 'fft_mix', 'source': files('mix_kernels.c'), 'tiers': ['f32', 'f64']}
endif
