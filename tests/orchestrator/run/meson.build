test('picture', executable('test_picture', 'test_picture.c', dependencies: test_dependency),
  suite: 'page')
