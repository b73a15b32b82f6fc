sources += files('balances.c', 'field_file.c', 'field_writer.c', 'files.c', 'frequency.c',
  'figures.c', 'lines.c', 'means.c', 'scalar.c',
  'loads.c', 'openings.c', 'probes.c', 'profile.c', 'recorder.c', 'results.c', 'sizes.c',
  'steady.c')
