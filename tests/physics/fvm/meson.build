program = executable('test_fvm_elliptic', 'test_elliptic.c', dependencies: test_dependency)
test('fvm_elliptic', program, suite: 'fvm', timeout: 300)
