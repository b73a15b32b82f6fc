dependencies += dependency('libconfig')
sources += files(
  'config/change.c', 'config/getters.c', 'config/keys.c', 'config/normalise.c', 'config/read.c',
  'config/scanner.c', 'config/settings.c', 'config/write.c', 'encoding.c', 'files.c', 'json.c',
  'numbers.c', 'spelling.c', 'status.c', 'text.c', 'warnings.c')
