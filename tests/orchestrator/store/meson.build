foreach name : ['checkpoint', 'field_writer', 'folder']
  test('store ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: scripted_dependency),
    suite: 'store')
endforeach

test('store vtk', find_program('/usr/bin/python3', 'python3'), suite: 'store',
  args: [files('read_with_vtk.py'),
         executable('write_fields', 'write_fields.c', dependencies: scripted_dependency)])

spool_test = executable('test_spool', 'test_spool.c', dependencies: test_dependency)
test('store spool', spool_test, suite: ['store', 'threads'])
if have_cuda
  test('store spool on a card', spool_test, args: 'cuda:0', suite: 'store', depends: gpusim,
    env: gpusim_environment)
endif
