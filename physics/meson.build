dependencies += dependency('muparser')
sources += files('formula.c', 'parallel.c', 'problem.c', 'replay.c')

subdir('geometry')
subdir('reduce')
subdir('state')
subdir('lbm')
subdir('fvm')
