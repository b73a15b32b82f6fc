test_audit = executable('test_audit', 'test_audit.c', dependencies: test_dependency)
test('audit cpu', test_audit, args: 'cpu', timeout: 120)

if have_cuda and have_cublas
  test('audit cards', test_audit, args: 'cards', env: gpusim_environment, depends: gpusim,
    timeout: 120)
endif
if have_cuda
  test('audit without cublas', test_audit, args: 'no-cublas', env: gpusim_without['cublas'],
    depends: gpusim_built)
endif
