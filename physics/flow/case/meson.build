sources += files('bodies.c', 'boundaries.c', 'case.c', 'coarsen.c', 'domain.c', 'output.c', 'reader.c',
  'reference.c', 'scheme.c')
