physics_fixture = static_library('physics_fixture', 'fixture.c', dependencies: test_dependency)

subdir('geometry')
subdir('reduce')
subdir('lbm')
subdir('fvm')
subdir('sample')
subdir('state')

test('formula', executable('test_formula', 'test_formula.c', dependencies: test_dependency),
  suite: ['physics', 'threads'])
test('problem', executable('test_problem', 'test_problem.c', dependencies: test_dependency),
  suite: 'physics')

solver_scenes = [lbm_scenes, fvm_cases, physics_fixture]
test('parallel set-up', executable('test_parallel', 'test_parallel.c', link_with: solver_scenes,
  dependencies: test_dependency), suite: ['physics', 'threads'], timeout: 120)

if have_cuda and have_cufft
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

test('chunks', executable('test_chunks', 'test_chunks.c', dependencies: test_dependency),
  suite: 'physics')
