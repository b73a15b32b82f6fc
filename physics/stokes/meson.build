sources += files('case.c', 'cholesky.c', 'cover_mesh.c', 'cover_round.c', 'factor.c', 'layout.c',
  'model.c', 'picture.c', 'refinement.c', 'resistance.c')
kernel_modules += [
  {'name': 'stokes_residual', 'source': files('residual_kernels.c'),
   'tiers': ['df64', 'f64', 'f64_precise']},
  {'name': 'stokes_matrix', 'source': files('matrix_kernels.c'), 'tiers': ['f32']},
]
