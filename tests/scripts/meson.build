# They run none of the project's C, so a sanitiser has nothing to see.
if get_option('b_sanitize') == 'none'
  test('scripts', find_program('/usr/bin/python3', 'python3'), timeout: 120,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_scripts.py')])
  test('layout', find_program('/usr/bin/python3', 'python3'),
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_layout.py')])
endif
