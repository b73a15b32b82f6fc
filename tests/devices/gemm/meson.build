test_gemm = executable('test_gemm', 'test_gemm.c', dependencies: test_dependency)
test('gemm cpu', test_gemm, args: 'cpu')
