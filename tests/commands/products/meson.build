test_products = executable('test_products', 'test_products.c',
  dependencies: [test_dependency, dependency('mpfr')])
test('products cpu', test_products, args: 'cpu')
foreach card : have_cuda and have_cublas ? ['0', '1'] : []
  test('products card ' + card, test_products, args: 'cuda:' + card, env: gpusim_environment,
    depends: gpusim)
endforeach
