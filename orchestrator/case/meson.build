sources += files(
  'bodies.c', 'boundaries.c', 'case.c', 'domain.c', 'reader.c', 'schedule.c', 'scheme.c')
