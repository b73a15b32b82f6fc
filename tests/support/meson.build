foreach name : ['config_settings', 'config_text', 'files']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: test_dependency),
    suite: 'support')
endforeach
test('formula', executable('test_formula', 'test_formula.c', dependencies: test_dependency),
  suite: ['support', 'threads'])
