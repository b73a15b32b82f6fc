alloy = static_library('alloy', 'alloy.c', dependencies: test_dependency)
foreach name : ['invariants', 'own_model', 'resolution', 'small_models', 'wrong_models']
  test(name.replace('_', ' '),
    executable('test_' + name, 'test_@0@.c'.format(name), link_with: alloy,
      dependencies: scratch_dependency),
    suite: 'model', depends: probe_program, timeout: 120)
endforeach
