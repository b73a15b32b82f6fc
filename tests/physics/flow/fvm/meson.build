fvm_cases = static_library('fvm_cases', 'cases.c', dependencies: test_dependency)
cards_to_try = {'elliptic': ['cuda:0'], 'devices': ['cuda:0', 'cuda:1']}

foreach name : ['elliptic', 'planning', 'flows', 'bodies', 'state', 'precision', 'devices']
  fvm_test = executable('test_fvm_' + name, 'test_' + name + '.c',
    link_with: [fvm_cases, physics_fixture], dependencies: test_dependency)
  test('fvm_' + name, fvm_test, suite: 'fvm', timeout: 300)
  if have_cuda and have_cufft and have_cublas and name in cards_to_try
    test('fvm_' + name + '_on_cards', fvm_test, args: cards_to_try[name], suite: 'fvm',
      timeout: 300, depends: gpusim, env: gpusim_environment)
  endif
endforeach
