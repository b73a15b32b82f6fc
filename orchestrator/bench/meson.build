sources += files('solver.c', 'solver_rounds.c')
