sources += files('difference.c', 'drill.c', 'hash.c', 'lane.c', 'output.c', 'pair.c', 'snapshot.c',
                 'views.c', 'worker.c')
