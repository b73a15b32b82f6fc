# The suite "opencl" needs a driver, and compiles for minutes, so it runs only when it is named.
if not have_opencl or not compiler.check_header('CL/cl_layer.h',
                                                prefix: '#define CL_TARGET_OPENCL_VERSION 300')
  subdir_done()
endif
quirks = shared_module('quirks', 'quirks.c', name_prefix: '')
opencl_environment = {'OCL_ICD_VENDORS': '/etc/OpenCL/vendors',
                      'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'}

test('conformance opencl0', conformance, args: 'opencl:0', suite: 'opencl', env: opencl_environment,
  depends: probe_program, timeout: 600)
foreach name : ['opencl', 'opencl_quirks']
  test('cli_' + name, find_program('/usr/bin/python3', 'python3'),
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider',
           files('../cli/test_@0@.py'.format(name))],
    env: cli_environment + opencl_environment, depends: cli_depends + quirks, suite: 'opencl',
    timeout: 1800)
endforeach
test('no doubles are left', find_program('no-doubles'), suite: 'opencl', timeout: 300,
  args: meson.project_source_root())
