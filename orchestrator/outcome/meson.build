sources += files('events.c', 'findings.c', 'stretches.c', 'trace.c')
