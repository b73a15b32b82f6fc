sources += files('coupled.c', 'doubts.c', 'scan.c')
