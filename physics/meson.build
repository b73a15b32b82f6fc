subdir('geometry')
subdir('reduce')
subdir('lbm')
subdir('fvm')
