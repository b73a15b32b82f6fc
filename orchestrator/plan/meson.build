sources += files('abilities.c', 'coarse_grids.c', 'describe.c', 'headroom.c', 'memory.c', 'plan.c',
  'rates.c', 'recall.c', 'rehearsal.c', 'shadowing.c', 'sharing.c', 'tiling.c', 'windows.c')
