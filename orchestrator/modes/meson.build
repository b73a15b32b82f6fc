sources += files('agreement.c', 'ensemble.c', 'growth.c', 'inquiry.c', 'monitor.c', 'outcomes.c',
                 'recovery.c', 'redundant.c', 'significance.c', 'split.c', 'tally.c', 'trace.c',
                 'window.c')
