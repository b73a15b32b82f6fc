subdir('geometry')
subdir('flow')
