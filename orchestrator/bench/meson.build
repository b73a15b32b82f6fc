sources += files('solver.c', 'solver_rounds.c')
sources += files('link.c')
