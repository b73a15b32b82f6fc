foreach name : ['growth', 'significance', 'tally']
  test('checks ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: test_dependency),
    suite: 'checks')
endforeach

