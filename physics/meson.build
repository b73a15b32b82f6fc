dependencies += dependency('muparser')
sources += files('chunks.c', 'formula.c', 'parallel.c', 'problem.c', 'replay.c')

subdir('geometry')
subdir('reduce')
subdir('sample')
subdir('state')
subdir('lbm')
subdir('fvm')
