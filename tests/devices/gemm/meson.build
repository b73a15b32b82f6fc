test_gemm = executable('test_gemm', 'test_gemm.c', dependencies: test_dependency)
test('gemm cpu', test_gemm, args: 'cpu')

# The first card has every format, and the second emulates two.
foreach card : have_cuda and have_cublas ? ['0', '1'] : []
  test('gemm card ' + card, test_gemm, args: 'cuda:' + card, env: gpusim_environment,
    depends: gpusim)
endforeach

# Once the stand-in is loaded, the loader takes it for the library of that name.
unsafe_openblas = shared_module('unsafe_openblas', 'unsafe_openblas.c',
  link_args: '-Wl,-soname,libopenblas.so.0',
  dependencies: dependency('openblas').partial_dependency(compile_args: true))
test('openblas', executable('test_openblas', 'test_openblas.c', dependencies: test_dependency),
  args: unsafe_openblas.full_path(), depends: unsafe_openblas)
