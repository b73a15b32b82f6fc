sources += files('chunks.c', 'difference.c', 'drill.c', 'lane.c', 'pair.c', 'snapshot.c',
                 'views.c', 'worker.c')
