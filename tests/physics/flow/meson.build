physics_fixture = static_library('physics_fixture', 'fixture.c', dependencies: test_dependency)

subdir('lbm')
subdir('fvm')
subdir('sample')
subdir('solver')
subdir('case')
subdir('record')

test('problem', executable('test_problem', 'test_problem.c', dependencies: test_dependency),
  suite: 'physics')

solver_scenes = [lbm_scenes, fvm_cases, physics_fixture]
test('parallel set-up', executable('test_parallel', 'test_parallel.c', link_with: solver_scenes,
  dependencies: test_dependency), suite: ['physics', 'threads'], timeout: 120)

guard_test = executable('test_guard', 'test_guard.c', link_with: solver_scenes,
  dependencies: test_dependency)
test('guard', guard_test, suite: 'physics', timeout: 120)

if have_cuda and have_cufft
  test('guard on a card', guard_test, args: 'cuda:0', suite: 'physics', timeout: 120,
    depends: gpusim, env: gpusim_environment)
  launches = executable('test_launches', 'test_launches.c', link_with: solver_scenes,
    dependencies: test_dependency)
  test('launches', launches, suite: 'physics', timeout: 120, depends: gpusim,
    env: gpusim_environment)
  foreach fault : ['graphs-missing', 'capture-refused']
    test('launches with ' + fault, find_program('env'), suite: 'physics', timeout: 120,
      args: ['GPUSIM_FAULTS=all:' + fault, launches, 'plain'], depends: gpusim,
      env: gpusim_environment)
  endforeach
endif

test('planted bug',
  executable('test_planted_bug', 'test_planted_bug.c', dependencies: scratch_dependency),
  depends: probe_program, suite: 'physics', timeout: 120)
