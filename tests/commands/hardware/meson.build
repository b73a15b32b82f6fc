hardware_commands = executable('test_commands', 'test_commands.c', dependencies: scratch_dependency)
test('hardware commands', hardware_commands, depends: probe_program, timeout: 120)
if have_cuda
  foreach card : ['sound', 'faulty']
    test('hardware commands on a @0@ card'.format(card), hardware_commands, args: card,
      env: gpusim_environment, depends: [gpusim, probe_program], timeout: 240)
  endforeach
endif
