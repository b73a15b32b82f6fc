subdir('case')
subdir('record')
subdir('store')
subdir('hardware')
