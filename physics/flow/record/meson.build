sources += files('field_file.c', 'field_writer.c', 'files.c', 'frequency.c', 'loads.c', 'probes.c',
  'openings.c', 'profile.c', 'recorder.c', 'results.c', 'steady.c')
