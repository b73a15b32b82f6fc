sources += files(
  'bodies.c', 'body_file.c', 'distance.c', 'scan.c', 'scan_npy.c', 'scan_tiff.c',
  'frontal.c', 'geometry.c', 'mesh_file.c', 'mesh_repair.c',
  'mesh_weld.c', 'pores.c', 'shape_analytic.c', 'shape_stl.c', 'shape_voxels.c', 'solid.c',
  'stl.c', 'surface.c', 'survey.c', 'survey_report.c', 'tree.c', 'verdict.c', 'volume.c')

# Only its header: the library is opened when a TIFF file is read.
dependencies += dependency('libtiff-4').partial_dependency(compile_args: true, includes: true)
