# A test links test_dependency. One that needs GPUs runs under gpusim_environment, if have_cuda.
test_dependency = declare_dependency(
  dependencies: [internals_dependency, dependency('cmocka')],
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()))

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
subdir('qualify')
subdir('compatibility')
