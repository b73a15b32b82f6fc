sources += files('phrases.c', 'report.c', 'summary.c', 'verdict.c')
