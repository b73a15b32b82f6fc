sources += files('json.c', 'status.c', 'text.c', 'warnings.c')
