# A locale of the tests' own, since few machines have more than one installed.
localedef = find_program('localedef', required: false)
if localedef.found()
  run_command(localedef, '-i', 'tr_TR', '-f', 'ISO-8859-9',
    meson.current_build_dir() / 'tr_TR', check: false)
endif

foreach name : ['bad_cases', 'good_cases', 'properties']
  case_test = executable('test_' + name, 'test_' + name + '.c', dependencies: test_dependency,
    c_args: '-DLOCALE_FOLDER="@0@"'.format(meson.current_build_dir()))
  test(name, case_test, suite: 'case')
endforeach
