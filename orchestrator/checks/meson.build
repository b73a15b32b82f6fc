sources += files('agreement.c', 'bisect.c', 'ensemble.c', 'extrapolation.c', 'growth.c', 'monitor.c', 'recovery.c',
  'redundant.c', 'scales.c', 'significance.c', 'split.c', 'tally.c', 'window.c')
