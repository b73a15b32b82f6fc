cli_sources = files('arguments.c', 'foreign_exit.c', 'main.c', 'process.c', 'terminal.c')
