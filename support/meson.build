sources += files('bytes.c', 'case_settings.c', 'encoding.c', 'figures.c', 'files.c', 'formula.c', 'separation.c', 'waveform.c', 'history.c',
  'json.c', 'numbers.c', 'results.c', 'spelling.c', 'status.c', 'text.c', 'warnings.c')
dependencies += [dependency('libconfig'), dependency('muparser')]
subdir('config')
subdir('output')
