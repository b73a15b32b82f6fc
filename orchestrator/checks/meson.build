sources += files('agreement.c', 'bisect.c', 'bounds.c', 'ensemble.c', 'extrapolation.c', 'growth.c',
  'guard.c', 'invariants.c', 'known_problem.c', 'marks.c', 'monitor.c', 'recovery.c', 'redundant.c',
  'referee.c', 'scales.c', 'shadow.c', 'significance.c', 'split.c', 'tally.c', 'third_opinion.c',
  'window.c')
