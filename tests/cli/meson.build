# End-to-end tests. Those of the policies also run under ThreadSanitizer, as the suite "threads".
# The suite "long" would take too long under AddressSanitizer.
cli_environment = lean_environment + {'ORCHESTRATE_BUILD_DIR': meson.project_build_root()}
if get_option('b_sanitize') != 'none'
  cli_environment += {'SANITIZED': '1'}
endif

cli_tests = {'usage': [], 'split': ['threads'], 'noise': ['threads'], 'resume': [], 'examples': ['long'],
             'share': ['threads'], 'ranks': ['long'], 'fast': [], 'digits': ['long'], 'docs': ['long'], 'resolution': ['long'],
             'collision': [], 'folder': [], 'process': [], 'guard': ['threads'], 'storage': [],
             'openings': [], 'particles': [], 'xyz': [], 'stokes': [], 'drives': [], 'scalar': [],
             'moving': [], 'scans': []}
cli_depends = [program, probe_program]
if have_cuda
  cli_tests += {'cards': [], 'driver_use': ['long'], 'one_card': [], 'planning': ['long'], 'sampling': [],
                'faulty_cards': [], 'lasting_faults': ['long']}
  cli_depends += gpusim
endif

foreach name, suites : cli_tests
  test('cli_' + name, find_program('/usr/bin/python3', 'python3'),
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_@0@.py'.format(name))],
    env: cli_environment, depends: cli_depends, suite: ['cli'] + suites, timeout: 900, priority: 1)
endforeach
