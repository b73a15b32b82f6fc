sources += files('error_bars.c', 'json.c', 'limits.c', 'noise_json.c', 'phrases.c', 'plan_text.c',
  'resolution.c', 'results_json.c', 'rows.c', 'summary.c', 'verdict.c')
subdir('page')
