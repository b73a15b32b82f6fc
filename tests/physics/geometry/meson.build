scene = static_library('scene', 'scene.c', 'fuzz_stl.c', dependencies: test_dependency)

foreach name : ['meshes', 'models', 'properties', 'shapes', 'stl', 'survey']
  test('geometry ' + name, executable('test_' + name, 'test_' + name + '.c',
    link_with: scene, dependencies: test_dependency))
endforeach

benchmark('voxelise', executable('bench_voxelise', 'bench_voxelise.c',
  link_with: scene, dependencies: test_dependency))
