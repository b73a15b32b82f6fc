test('flows', find_program('/usr/bin/python3', 'python3'),
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_cases.py')],
  env: cli_environment, depends: [program, probe_program], suite: ['physics', 'long'],
  timeout: 900, priority: 1)
