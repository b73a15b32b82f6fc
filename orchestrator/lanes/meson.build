sources += files('difference.c', 'guarding.c', 'hash.c', 'injection.c', 'lane.c', 'nudge.c',
  'pair.c', 'recording.c', 'saved_state.c', 'series.c', 'views.c', 'worker.c')
