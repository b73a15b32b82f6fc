scripted_dependency = declare_dependency(
  dependencies: test_dependency,
  link_with: static_library('scripted', 'scripted.c', dependencies: test_dependency))

foreach name : ['probes', 'results', 'resuming', 'steady']
  test('record ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: scripted_dependency),
    suite: 'record')
endforeach
