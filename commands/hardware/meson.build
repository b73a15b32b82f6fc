sources += files('devices.c', 'hardware.c', 'routes.c')
