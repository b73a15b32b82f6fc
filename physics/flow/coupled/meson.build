sources += files('couplings.c', 'edges.c', 'force.c', 'scalar.c')

kernel_modules += [
  {'name': 'coupled_cells', 'source': files('cell_kernels.c')},
  {'name': 'coupled_edges', 'source': files('edge_kernels.c')},
]
