each_module = ''
foreach module : kernel_modules
  if module['name'].split('_')[0] in ['lbm', 'fvm', 'reduce', 'sample']
    each_module += ' X(@0@)'.format(module['name'])
  endif
endforeach
test('reach of the self-test', executable('test_selftest_reach', 'test_selftest_reach.c',
  c_args: '-DEACH_MODULE(X)=' + each_module, dependencies: test_dependency), timeout: 120)

hardware_commands = executable('test_commands', 'test_commands.c', dependencies: scratch_dependency)
test('hardware commands', hardware_commands, depends: probe_program, timeout: 120)
if have_cuda
  foreach card : ['sound', 'faulty']
    test('hardware commands on a @0@ card'.format(card), hardware_commands, args: card,
      env: gpusim_environment, depends: [gpusim, probe_program], timeout: 240)
  endforeach
endif
