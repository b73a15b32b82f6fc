sources += files('policy.c', 'policy_text.c', 'roles.c', 'role_devices.c', 'role_tiers.c',
  'routes.c', 'slabs.c')

policy_names = ['auto', 'fast', 'split', 'redundant', 'single', 'ensemble', 'share']
policy_texts = []
policy_literals = {}
foreach name : policy_names + 'workloads'
  text = import('fs').read(name + '.cfg').replace('"', '\\"').replace('\n', '\\n')
  policy_literals += {name: '"' + text + '"'}
  if not get_option('python')
    install_data(name + '.cfg', install_dir: get_option('datadir') / 'orchestrate/policies')
  endif
endforeach
foreach name : policy_names
  policy_texts += policy_literals[name]
endforeach

sources += configure_file(input: 'shipped.c.in', output: 'shipped.c',
  configuration: {'NAMES': '", "'.join(policy_names), 'TEXTS': ',\n'.join(policy_texts),
                  'WORKLOADS': policy_literals['workloads']})
