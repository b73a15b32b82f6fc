test('plan tiling', executable('test_tiling', 'test_tiling.c', dependencies: test_dependency),
  suite: 'plan')
