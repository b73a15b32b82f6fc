sources += files('chart.c', 'errors.c', 'html.c', 'maps.c', 'page.c', 'style.c', 'tables.c')
