# scripts/qualify, and a bundle's bin/qualify (docs/qualify.md).
built = configuration_data()
built.set_quoted('BUILT_PROGRAM', program.full_path())
built.set_quoted('BUILT_CONFORMANCE', conformance.full_path())
configure_file(output: 'built.h', configuration: built)

qualify = executable('orchestrate-qualify', 'hardware.c', 'main.c', 'process.c', 'runs.c',
  'session.c', 'summary.c', dependencies: internals_dependency)
alias_target('qualify', qualify, program, probe_program, conformance)

test('qualify', find_program('/usr/bin/python3', 'python3'), timeout: 300, priority: 2,
  suite: 'long',
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_qualify.py')],
  env: {'ORCHESTRATE_BUILD_DIR': meson.project_build_root(),
        'SANITIZED': get_option('b_sanitize') == 'none' ? '' : '1'},
  depends: [qualify, program, probe_program, conformance] + (have_cuda ? [gpusim] : []))
test('qualify_targets', executable('test_targets', 'test_targets.c', 'process.c', 'session.c',
  dependencies: test_dependency))
