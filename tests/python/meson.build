# Python cannot load a sanitised library.
foreach name : get_option('b_sanitize') == 'none' ? \
    ['commands', 'models', 'bounds', 'trial', 'products', 'kernels'] : []
  test('python_' + name, find_program('/usr/bin/python3', 'python3'), suite: 'python', timeout: 300,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_@0@.py'.format(name))],
    env: lean_environment + {'ORCHESTRATE_BUILD_DIR': meson.project_build_root(),
                             'NVCC': have_cuda ? nvcc.full_path() : ''},
    depends: [program, probe_program, liborchestrate] + (have_cuda ? [gpusim] : []))
endforeach
