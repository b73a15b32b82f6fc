sources += files(
  'bodies.c', 'body_file.c', 'frontal.c', 'geometry.c', 'mesh_file.c', 'mesh_repair.c',
  'mesh_weld.c', 'pores.c', 'shape_analytic.c', 'shape_stl.c', 'shape_voxels.c', 'solid.c',
  'stl.c', 'surface.c', 'survey.c', 'survey_report.c', 'tree.c', 'verdict.c', 'volume.c')
