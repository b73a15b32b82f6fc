if have_cuda
  sources += files('cards.c', 'cuda.c', 'driver.c', 'graphs.c', 'launch.c', 'library.c',
                   'memory.c', 'reserve.c', 'streams.c')
  sources += files(have_cufft ? 'fft.c' : 'absent_fft.c', have_cublas ? 'gemm.c' : 'absent_gemm.c')
  dependencies += cuda_headers
else
  sources += files('absent.c')
endif
