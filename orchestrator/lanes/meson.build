sources += files('difference.c', 'drill.c', 'lane.c', 'pair.c', 'snapshot.c',
                 'views.c', 'worker.c')
