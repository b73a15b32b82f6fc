subdir('geometry')
subdir('flow')
subdir('particles')
subdir('stokes')
