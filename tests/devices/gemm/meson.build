test_gemm = executable('test_gemm', 'test_gemm.c', dependencies: test_dependency)
test('gemm cpu', test_gemm, args: 'cpu')

# The first card has every format, and the second emulates two.
foreach card : have_cuda and have_cublas ? ['0', '1'] : []
  test('gemm card ' + card, test_gemm, args: 'cuda:' + card, env: gpusim_environment,
    depends: gpusim)
endforeach
