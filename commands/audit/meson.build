sources += files(
  'audit.c', 'bench_gemm.c', 'check_elliptic.c', 'check_lattice.c', 'check_stokeslet.c', 'sweep.c',
  'workbench.c')
