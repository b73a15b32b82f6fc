dependencies += dependency('muparser')
sources += files('formula.c', 'parallel.c', 'problem.c')

subdir('geometry')
subdir('reduce')
subdir('state')
subdir('lbm')
subdir('fvm')
