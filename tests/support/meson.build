foreach name : ['config_settings', 'config_text', 'files']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: test_dependency),
    suite: 'support')
endforeach
