subdir('hardware')
subdir('selftest')
subdir('audit')
