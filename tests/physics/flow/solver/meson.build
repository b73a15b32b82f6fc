test('reflection', executable('test_reflect', 'test_reflect.c', dependencies: test_dependency),
  suite: 'physics')
test('jitter', executable('test_jitter', 'test_jitter.c', link_with: [lbm_scenes, physics_fixture],
  dependencies: test_dependency), suite: 'physics')
test('statics', executable('test_statics', 'test_statics.c', link_with: [fvm_cases, physics_fixture],
  dependencies: test_dependency), suite: 'physics')
