# Seeded chains of mishaps. scripts/campaign runs a thousand.
sanitized = get_option('b_sanitize') != 'none'
campaign_faults = shared_module('faults', 'faults.c', name_prefix: '',
  c_args: sanitized ? ['-DSANITIZED'] : [], dependencies: dependency('dl'),
  override_options: ['b_sanitize=none', 'b_coverage=false'])
campaign_depends = [program, probe_program, campaign_faults] + (have_cuda ? [gpusim] : [])
alias_target('campaign', campaign_depends)

test('campaign', find_program('/usr/bin/python3', 'python3'),
  args: ['-B', files('campaign.py'), '--build', meson.project_build_root(), '--trials', '20'],
  depends: campaign_depends, suite: 'cli', timeout: 900, priority: 1)
