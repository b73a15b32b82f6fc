reduce_test = executable('test_reduce', 'test_reduce.c',
  dependencies: test_dependency)
test('reduce', reduce_test, suite: 'physics')
if have_cuda
  test('reduce on a card', reduce_test, args: 'cuda:0', suite: 'physics', depends: gpusim,
    env: gpusim_environment)
endif
