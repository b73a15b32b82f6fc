test('chunks', executable('test_chunks', 'test_chunks.c', dependencies: test_dependency), suite: 'boxes')

reduce_test = executable('test_reduce', 'test_reduce.c', dependencies: test_dependency)
test('reduce', reduce_test, suite: 'boxes')
if have_cuda
  test('reduce on a card', reduce_test, args: 'cuda:0', suite: 'boxes', depends: gpusim,
    env: gpusim_environment)
endif

spool_test = executable('test_spool', 'test_spool.c', dependencies: test_dependency)
test('spool', spool_test, suite: ['boxes', 'threads'])
if have_cuda
  test('spool on a card', spool_test, args: 'cuda:0', suite: 'boxes', depends: gpusim,
    env: gpusim_environment)
endif
