# The present build against what each release did. See README.md.
caller_compiler = compiler.cmd_array()
if get_option('b_sanitize') != 'none'
  caller_compiler += '-fsanitize=' + get_option('b_sanitize')
endif

test('compatibility', find_program('/usr/bin/python3', 'python3'),
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
  env: lean_environment + {'ORCHESTRATE_BUILD_DIR': meson.project_build_root(),
                           'CALLER_COMPILER': ' '.join(caller_compiler)},
  depends: [program, probe_program, liborchestrate] + (have_cuda ? [gpusim] : []),
  suite: ['compatibility', 'long'], timeout: 900, priority: 3)
