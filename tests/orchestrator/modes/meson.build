foreach name : ['growth', 'trace', 'significance', 'tally']
  test('modes ' + name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: test_dependency),
    suite: 'modes')
endforeach

test('modes planted bug',
  executable('test_planted_bug', 'test_planted_bug.c', dependencies: scratch_dependency),
  depends: probe_program, suite: 'modes', timeout: 120)
