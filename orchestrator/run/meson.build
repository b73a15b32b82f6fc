sources += files('coarse_runs.c', 'conclusion.c', 'continuation.c', 'decision.c', 'evidence.c',
  'lane_set.c', 'loop.c', 'own_files.c', 'pace.c', 'picture.c', 'removal.c', 'rescue.c', 'resume.c',
  'run.c', 'saving.c', 'snapshots.c', 'timing.c', 'trajectory.c')
