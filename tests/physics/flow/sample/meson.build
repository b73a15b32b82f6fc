sampler_test = executable('test_sampler', 'test_sampler.c',
  link_with: [lbm_scenes, fvm_cases, physics_fixture], dependencies: test_dependency)
test('sampler', sampler_test, args: 'cpu', suite: 'physics', timeout: 120)
if is_variable('gpusim')
  test('sampler_on_a_card', sampler_test, args: 'cuda:0', suite: 'physics', timeout: 300,
    depends: gpusim, env: gpusim_environment)
endif
