sources += files('command.c', 'continuation.c', 'loop.c', 'resume.c', 'run.c', 'snapshots.c',
                 'timing.c')
