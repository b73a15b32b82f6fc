test('lanes chunks', executable('test_chunks', 'test_chunks.c', dependencies: test_dependency),
  suite: 'modes')
