foreach name : ['policy', 'roles', 'routes', 'slabs']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: scratch_dependency))
endforeach
