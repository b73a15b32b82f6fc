# A test that measures the machine depends on this.
probe_program = executable('orchestrate-probe', 'accuracy.c', 'main.c', 'speed.c',
  dependencies: internals_dependency, install: true, install_dir: install_dirs['libexec'])
