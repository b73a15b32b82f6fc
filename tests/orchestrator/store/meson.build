foreach name : ['checkpoint', 'folder']
  test('store ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: scripted_dependency),
    suite: 'store')
endforeach
