test('trace', executable('test_trace', 'test_trace.c', dependencies: test_dependency), suite: 'checks')
