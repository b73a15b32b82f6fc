# A test links test_dependency. One that needs GPUs runs under gpusim_environment, if have_cuda.
test_dependency = declare_dependency(
  dependencies: [internals_dependency, dependency('cmocka')],
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()))

# For tests that start the program hundreds of times, beside other tests. Idle threads sleep, and
# hwloc neither loads its plugins nor reads the PCI bus, which halves the cost of a short run. The
# tests in C keep the defaults.
lean_environment = {'OMP_WAIT_POLICY': 'passive', 'HWLOC_PLUGINS_PATH': '',
                    'HWLOC_COMPONENTS': '-linux:pci,-linux:io'}

# This machine's own OpenCL devices take part only in that suite.
add_test_setup('usual', env: {'OCL_ICD_VENDORS': '/dev/null'}, exclude_suites: 'opencl',
  is_default: true)

if have_cuda
  subdir('gpusim')
endif
subdir('install')
subdir('support')
subdir('numerics')
subdir('devices')
subdir('physics')
subdir('policies')
subdir('orchestrator')
subdir('report')
subdir('commands')
subdir('fuzz')
subdir('scripts')
subdir('cli')
subdir('opencl')
subdir('python')
subdir('flows')
subdir('campaign')
subdir('qualify')
subdir('compatibility')
