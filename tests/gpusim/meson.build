# The simulated GPUs (docs/building.md). A test that needs them takes `depends: gpusim` and
# `env: gpusim_environment`. To lack a library, it takes `depends: gpusim_built` and
# `env: gpusim_without['cublas']`, ['cufft'] or ['nccl'].
python = find_program('/usr/bin/python3', 'python3')
translator = files('ptx/translate.py', 'ptx/instructions.py',
                   'ptx/operands.py', 'ptx/reader.py')

# The simulator's own tests have kernels too: as PTX alone, and as one card's machine code alone.
checks_ptx = custom_target('checks.ptx', input: 'checks/kernels.cu', output: 'checks.ptx',
  command: compile_ptx, depfile: 'checks.d')
simulated_kernels = cuda_kernels
foreach name, code : {'checks_ptx': 'compute_' + ptx_architecture, 'checks_sm_80': 'sm_80'}
  simulated_kernels += {'name': name, 'ptx': checks_ptx, 'fatbin': custom_target(name + '.fatbin',
    input: checks_ptx, output: name + '.fatbin', command: compile_fatbin + ('-code=' + code))}
endforeach

translated = []
foreach kernel : simulated_kernels
  translated += custom_target(kernel['name'] + '_simulated.c',
    input: [kernel['ptx'], kernel['fatbin']], output: kernel['name'] + '_simulated.c',
    depend_files: translator,
    command: [python, '-B', translator[0], kernel['name'], '@INPUT@', '@OUTPUT@'])
endforeach

# The translated code checks its own accesses, and there is too much of it to optimise hard. It runs
# only on the machine that builds it, so it may use that machine's FMA.
programs = static_library('programs', translated,
  include_directories: root, build_by_default: false,
  c_args: ['-O1', '-g0', '-w', '-march=native', '-fno-strict-aliasing', '-fno-sanitize=all'])

simulator_sources = files('driver/copies.c', 'driver/counts.c', 'driver/execute.c',
  'driver/foreign.c',
  'driver/graphs.c', 'driver/machine.c', 'driver/memory.c', 'driver/modules.c', 'driver/queries.c',
  'driver/queue.c', 'driver/settings.c', 'driver/streams.c', 'driver/submit.c')

# A library whose header the toolkit lacks is simulated as missing.
cuda_major = cuda_version / 1000
sonames = []
checks = ['strictness', 'kernels', 'faults', 'counts', 'graphs', 'realism']
foreach name, library : {
  'nccl': {'found': have_nccl, 'version': 2, 'sources': files('libraries/nccl.c')},
  'cublas': {'found': have_cublas, 'version': cuda_major, 'sources': files('libraries/cublas.c')},
  'cufft': {'found': have_cufft, 'version': cuda_major - 1,
            'sources': files('libraries/cufft.c', 'libraries/dft.c')}}
  if library['found']
    simulator_sources += library['sources']
    sonames += 'lib@0@.so.@1@'.format(name, library['version'])
    checks += name
  endif
endforeach

simulator_dependencies = [cuda_headers, compiler.find_library('m'), dependency('threads')]

# One file serves as every library, since they share the cards.
gpusim = shared_library('cuda', simulator_sources,
  soversion: '1', build_by_default: false, include_directories: root, link_whole: programs,
  c_args: ['-fvisibility=default', '-fno-semantic-interposition', '-O3', '-march=native',
           '-DPYTHON="@0@"'.format(python.full_path()),
           '-DTRANSLATOR="@0@"'.format(meson.current_source_dir() / 'ptx/foreign.py'),
           '-DSIMULATOR_FOLDER="@0@"'.format(meson.current_build_dir())],
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions',
              '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  dependencies: simulator_dependencies)
check_settings = executable('check-settings', 'check_settings.c',
  link_with: gpusim, dependencies: cuda_headers, build_by_default: false)
alias_target('gpusim', check_settings)
run_command('name-libraries', meson.current_build_dir(), sonames, check: true)

gpusim_environment = environment()
gpusim_environment.prepend('LD_LIBRARY_PATH', meson.current_build_dir())

# Meson puts the folder of a library that a test depends on first in its path, before `without`.
gpusim_built = custom_target(input: gpusim, output: 'built', command: ['touch', '@OUTPUT@'])
gpusim_without = {}
foreach library : ['cublas', 'cufft', 'nccl']
  lacking = environment()
  lacking.prepend('LD_LIBRARY_PATH', meson.current_build_dir() / 'without' / library,
    meson.current_build_dir())
  gpusim_without += {library: lacking}
endforeach

harness = static_library('harness', 'checks/harness.c', build_by_default: false,
  include_directories: root, dependencies: cuda_headers,
  c_args: '-DFATBIN_FOLDER="@0@"'.format(meson.current_build_dir()))
foreach check : checks
  test('gpusim_' + check, executable('test_' + check, 'checks/test_@0@.c'.format(check),
    include_directories: root, link_with: [harness, gpusim], build_by_default: false,
    dependencies: [simulator_dependencies, dependency('cmocka'), dependency('dl')]),
    env: gpusim_environment, suite: 'gpusim')
endforeach

test('gpusim_tools', python, suite: 'gpusim', depends: check_settings, timeout: 120,
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
  env: {'ORCHESTRATE_BUILD_DIR': meson.project_build_root()})

fatbins = []
foreach kernel : cuda_kernels
  fatbins += kernel['fatbin']
endforeach
run_target('machine-code', command: [python, '-B', files('ptx/machine_code.py'), fatbins])
