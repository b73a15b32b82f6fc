sources += files('doubts.c', 'scan.c')
