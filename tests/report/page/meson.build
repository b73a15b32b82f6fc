test('page in chromium', find_program('/usr/bin/python3', 'python3'), suite: 'page', timeout: 180,
  args: [files('open_in_chromium.py'), program])
