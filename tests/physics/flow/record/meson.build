scripted_dependency = declare_dependency(
  dependencies: test_dependency,
  link_with: static_library('scripted', 'scripted.c', dependencies: test_dependency))

foreach name : ['field_writer', 'probes', 'results', 'resuming', 'steady']
  test('record ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: scripted_dependency),
    suite: 'record')
endforeach
test('record vtk', find_program('/usr/bin/python3', 'python3'), suite: 'record',
  args: [files('read_with_vtk.py'),
         executable('write_fields', 'write_fields.c', dependencies: scripted_dependency)])
