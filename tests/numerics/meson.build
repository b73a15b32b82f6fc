with_mpfr = [test_dependency, dependency('mpfr')]

test('half', executable('test_half', 'test_half.c', dependencies: test_dependency))

test('df64', executable('test_df64', 'test_df64.c', 'oracle.c', dependencies: with_mpfr))

# The installed header must hold in a user's build too, where the compiler fuses what it likes.
test('df64 with contraction', executable('test_df64_contracted', 'test_df64.c', 'oracle.c',
  c_args: compiler.get_supported_arguments('-march=native', '-ffp-contract=fast'),
  dependencies: with_mpfr))

df64_targets = executable('test_df64_targets', 'test_df64_targets.c', 'oracle.c',
  dependencies: with_mpfr)
test('df64 on cpu vectors', df64_targets, args: 'cpu')
test('df64 on cpu scalars', df64_targets, args: ['cpu', 'scalar'])
if have_cuda
  test('df64 on a simulated card', df64_targets, args: 'cuda:0',
    env: gpusim_environment, depends: gpusim)
endif

exponential = executable('test_exponential', 'test_exponential.c', dependencies: test_dependency)
test('exponential on the cpu', exponential)
if have_cuda
  test('exponential on a simulated card', exponential, args: 'cuda:0',
    env: gpusim_environment, depends: gpusim)
endif
