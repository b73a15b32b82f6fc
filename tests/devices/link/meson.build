test('link parts', executable('test_parts', 'test_parts.c', dependencies: device_testing),
  suite: 'link')

test_link = executable('test_link', 'test_link.c', dependencies: device_testing)
test('link cpu0 cpu1 auto', test_link, args: ['cpu:0', 'cpu:1', 'auto'], suite: 'link')

if have_cuda
  links = [['cpu', 'cuda:0', 'auto'], ['cuda:1', 'cpu', 'host'], ['cuda:1', 'cuda:0', 'auto']]
  foreach transport : ['host', 'peer'] + (have_nccl ? ['nccl'] : [])
    links += [['cuda:0', 'cuda:1', transport]]
  endforeach
  links += [['cuda:0', 'cuda:0', 'auto'], ['cuda:0', 'cuda:0', 'host']]
  foreach arguments : links
    test('link ' + ' '.join(arguments).replace(':', ''), test_link, args: arguments, suite: 'link',
      env: gpusim_environment, depends: gpusim, timeout: 120)
  endforeach
  test('link auto without nccl', test_link, args: ['cuda:0', 'cuda:1', 'auto'], suite: 'link',
    env: gpusim_without['nccl'], depends: gpusim_built, timeout: 120)
  foreach name : ['bench', 'faults']
    test('link ' + name,
      executable('test_' + name, 'test_' + name + '.c', dependencies: device_testing),
      suite: 'link', env: gpusim_environment, depends: gpusim, timeout: 180)
  endforeach
endif
