sources += files('chart.c', 'errors.c', 'html.c', 'maps.c', 'page.c', 'picture.c',
                 'style.c', 'tables.c')
