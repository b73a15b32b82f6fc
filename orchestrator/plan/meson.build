sources += files('command.c', 'describe.c', 'headroom.c', 'memory.c', 'plan.c', 'rates.c',
                 'tiling.c', 'windows.c')
