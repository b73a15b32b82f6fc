sources += files('axes.c', 'chart.c', 'errors.c', 'html.c', 'maps.c', 'page.c', 'plots.c', 'style.c',
  'tables.c')
dependencies += dependency('libpng', version: '>=1.6.29')
