sources += files('box.c', 'case.c', 'diffusion.c', 'doubts.c', 'engine.c', 'files.c', 'measuring.c',
  'model.c', 'neighbours.c', 'recorder.c', 'results.c', 'start.c', 'stepping.c', 'xyz.c')
kernel_modules += [
  {'name': 'particle_pairs', 'source': files('pair_kernels.c')},
  {'name': 'particle_motion', 'source': files('motion_kernels.c')},
  {'name': 'particle_cells', 'source': files('cell_kernels.c')},
  {'name': 'particle_lists', 'source': files('list_kernels.c'), 'tiers': ['f32']},
]
