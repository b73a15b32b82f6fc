lbm_scenes = static_library('lbm_scenes', 'scenes.c', dependencies: test_dependency)

foreach name : ['planning', 'flows', 'boundaries', 'statics', 'long_runs', 'state', 'queueing',
                'same_bits', 'cumulant', 'storage']
  lbm_test = executable('test_lbm_' + name, 'test_' + name + '.c',
    link_with: [lbm_scenes, physics_fixture], dependencies: test_dependency)
  test('lbm_' + name, lbm_test, suite: 'lbm', timeout: 300)
  if name == 'same_bits' and is_variable('gpusim')
    test('lbm_same_bits_on_cards', lbm_test, args: ['cuda:0', 'cuda:1'], suite: 'lbm',
      timeout: 300, depends: gpusim, env: gpusim_environment)
  endif
endforeach
