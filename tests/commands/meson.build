subdir('hardware')
subdir('selftest')
subdir('audit')
subdir('products')

test('host program', executable('test_host', 'test_host.c', dependencies: scratch_dependency),
  env: lean_environment, depends: probe_program, timeout: 120)
