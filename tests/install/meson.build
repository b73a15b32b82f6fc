# A sanitised library cannot be linked as users link it.
if get_option('b_sanitize') == 'none'
  test('install', find_program('/usr/bin/python3', 'python3'), timeout: 300,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_install.py')],
    env: {'ORCHESTRATE_BUILD_DIR': meson.project_build_root(),
          'NVCC': have_cuda ? nvcc.full_path() : ''},
    depends: [program, probe_program, liborchestrate])
endif
