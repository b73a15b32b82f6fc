sources += files('files.c', 'frequency.c', 'history.c', 'loads.c', 'probes.c', 'profile.c',
                 'recorder.c', 'results.c', 'steady.c')
