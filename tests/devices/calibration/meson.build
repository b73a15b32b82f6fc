scratch_dependency = declare_dependency(dependencies: test_dependency,
  link_with: static_library('scratch', 'scratch.c', dependencies: test_dependency))

test('machine files',
  executable('test_machine_file', 'test_machine_file.c', dependencies: scratch_dependency))
test('calibration of the cpu',
  executable('test_measure', 'test_measure.c', dependencies: scratch_dependency),
  depends: probe_program, timeout: 120)
if have_cuda
  test('calibration of simulated cards',
    executable('test_cards', 'test_cards.c', dependencies: scratch_dependency),
    env: gpusim_environment, depends: [gpusim, probe_program], timeout: 120)
endif
