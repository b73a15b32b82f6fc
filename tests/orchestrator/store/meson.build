# They fork, so they must have no other thread.
foreach name : ['checkpoint', 'folder']
  test('store ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: scripted_dependency),
    env: {'OMP_THREAD_LIMIT': '1'}, suite: 'store')
endforeach
