sources += files('events.c', 'findings.c', 'trace.c')
