sources += files('link.c', 'solver.c', 'solver_rounds.c')
