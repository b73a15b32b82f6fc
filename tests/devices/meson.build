device_testing = declare_dependency(dependencies: test_dependency,
  link_with: static_library('device_testing', 'rig.c', 'scenarios.c',
    dependencies: test_dependency))

foreach name : ['cpu', 'cpu_target', 'library', 'topology']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: device_testing),
    suite: 'devices')
endforeach

test('order of the folders', find_program('folder-order'), args: meson.project_source_root(),
  suite: 'devices')

conformance = executable('test_conformance', 'test_conformance.c', dependencies: device_testing)
foreach arguments : [['cpu', '2'], ['cpu:1', '1', 'scalar']]
  test('conformance ' + ' '.join(arguments).replace(':', ''), conformance, args: arguments,
    suite: 'devices')
endforeach

if have_cuda
  foreach card : ['0', '1']
    test('conformance cuda' + card, conformance, args: 'cuda:' + card, suite: 'devices',
      env: gpusim_environment, depends: gpusim, timeout: 120)
  endforeach
  foreach name : ['cards', 'driver_use']
    test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: device_testing),
      suite: 'devices', env: gpusim_environment, depends: gpusim, timeout: 180)
  endforeach
  test('all architectures', find_program('all-architectures'),
    args: [meson.project_source_root(), nvcc.full_path()], suite: 'devices', timeout: 120)
endif

if mpi.found() and mpi_compiles
  test('messages', executable('test_messages', 'test_messages.c', '../../devices/ranks/mpi/plugin.c',
    dependencies: [test_dependency, mpi.as_system()]), suite: 'devices')
endif

subdir('link')
subdir('calibration')
test('deadline', executable('test_deadline', 'test_deadline.c', dependencies: scratch_dependency),
  suite: 'devices')
subdir('fft')
subdir('gemm')
