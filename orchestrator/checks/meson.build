sources += files('agreement.c', 'bisect.c', 'bounds.c', 'disturbance.c', 'ensemble.c',
  'extrapolation.c', 'finer_lane.c', 'growth.c', 'guard.c', 'invariants.c', 'known_problem.c',
  'marks.c', 'monitor.c', 'noise.c', 'recovery.c', 'redundant.c', 'referee.c', 'scales.c',
  'shadow.c', 'significance.c', 'split.c', 'tally.c', 'third_opinion.c', 'window.c')
