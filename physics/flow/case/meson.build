sources += files('bodies.c', 'boundaries.c', 'case.c', 'domain.c', 'output.c', 'reader.c',
  'scheme.c')
