physics_fixture = static_library('physics_fixture', 'fixture.c', dependencies: test_dependency)

subdir('geometry')
subdir('reduce')
subdir('lbm')
subdir('fvm')
subdir('state')

test('formula', executable('test_formula', 'test_formula.c', dependencies: test_dependency),
  suite: ['physics', 'threads'])
test('problem', executable('test_problem', 'test_problem.c', dependencies: test_dependency),
  suite: 'physics')
