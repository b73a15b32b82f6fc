subdir('case')
subdir('record')
subdir('store')
