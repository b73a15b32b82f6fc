sources += files('bodies.c', 'boundaries.c', 'case.c', 'coarsen.c', 'domain.c', 'drives.c',
  'motion.c', 'scalar.c', 'scans.c', 'output.c', 'reader.c',
  'reference.c', 'scheme.c')
