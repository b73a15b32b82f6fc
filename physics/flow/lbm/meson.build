sources += files('arrays.c', 'checkerboard.c', 'choice.c', 'coupling.c', 'movers.c',
                 'faces.c', 'gaps.c', 'halo.c', 'initial.c',
                 'lbm.c', 'link_lists.c', 'links.c', 'loads.c', 'memory.c', 'migration.c',
                 'outlet.c', 'passes.c', 'sparse_map.c', 'staging.c', 'state.c', 'step.c', 'units.c')

kernel_modules += [
  {'name': 'lbm_d2q9', 'source': files('d2q9_kernels.c'), 'halves': true},
  {'name': 'lbm_d3q19', 'source': files('d3q19_kernels.c'), 'halves': true},
  {'name': 'lbm_d3q27', 'source': files('d3q27_kernels.c'), 'halves': true},
  {'name': 'lbm_boundary', 'source': files('boundary_kernels.c'), 'halves': true},
  {'name': 'lbm_sparse', 'source': files('sparse_kernels.c'), 'halves': true},
  {'name': 'coupled_cover', 'source': files('cover_kernels.c'), 'halves': true},
  {'name': 'lbm_load', 'source': files('load_kernels.c'), 'tiers': ['f64']},
]
