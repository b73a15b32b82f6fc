sources += files('boundaries.c', 'direct.c', 'discretise.c', 'elliptic.c', 'fields.c', 'fvm.c',
  'immersed.c', 'layers.c', 'loads.c', 'products.c', 'queue.c', 'scheme.c', 'solids.c', 'step.c',
  'views.c')
kernel_modules += [
  {'name': 'fvm_step', 'source': files('step_kernels.c')},
  {'name': 'fvm_edge', 'source': files('edge_kernels.c')},
  {'name': 'fvm_view', 'source': files('view_kernels.c')},
  {'name': 'fvm_load', 'source': files('load_kernels.c'), 'tiers': ['f64']},
  {'name': 'fvm_spectral', 'source': files('spectral_kernels.c'),
   'tiers': ['f32', 'f64', 'f64_precise']},
  {'name': 'fvm_refine', 'source': files('refine_kernels.c'), 'tiers': ['df64']},
]
