harnesses = {
  'case': files('fuzz_case.c'),
  'set': files('fuzz_set.c'),
  'inject': files('fuzz_inject.c'),
  'machine': files('fuzz_machine.c'),
  'xyz': files('fuzz_xyz.c'),
  'scan': files('fuzz_scan.c'),
  'drive': files('fuzz_drive.c'),
  'stl': files('../physics/geometry/fuzz_stl.c'),
}

# scripts/fuzz configures the build that links them. Any other compiles them, so that they keep up.
foreach name, source : harnesses
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz_' + name, source, dependencies: test_dependency,
      link_args: '-fsanitize=fuzzer')
  else
    static_library('fuzz_' + name, source, dependencies: test_dependency)
  endif
endforeach
