sources += files('agreement.c', 'bisect.c', 'ensemble.c', 'extrapolation.c', 'growth.c',
  'invariants.c', 'known_problem.c', 'monitor.c', 'recovery.c', 'redundant.c', 'referee.c',
  'scales.c', 'significance.c', 'split.c', 'tally.c', 'third_opinion.c', 'window.c')
