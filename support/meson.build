sources += files('files.c', 'json.c', 'numbers.c', 'spelling.c', 'status.c', 'text.c', 'warnings.c')
