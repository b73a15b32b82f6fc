subdir('geometry')
subdir('flow')
subdir('particles')
