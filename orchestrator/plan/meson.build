sources += files('abilities.c', 'arithmetic_trial.c', 'coarse_grids.c', 'describe.c', 'headroom.c',
  'memory.c', 'model_trial.c', 'plan.c', 'rates.c', 'recall.c', 'rehearsal.c', 'shadowing.c',
  'sharing.c', 'tiling.c', 'windows.c')
