each_module = ''
foreach module : kernel_modules
  if module['name'].split('_')[0] in ['lbm', 'fvm', 'reduce', 'sample', 'particle', 'stokes']
    each_module += ' X(@0@)'.format(module['name'])
  endif
endforeach
test('reach of the self-test', executable('test_selftest_reach', 'test_selftest_reach.c',
  c_args: '-DEACH_MODULE(X)=' + each_module, dependencies: test_dependency), timeout: 120)
