sources += files('coarse_runs.c', 'conclusion.c', 'continuation.c', 'lane_set.c', 'loop.c', 'picture.c', 'resume.c',
  'run.c', 'saving.c', 'snapshots.c', 'timing.c')
