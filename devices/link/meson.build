sources += files('channel.c', 'check.c', 'checksum.c', 'exchange.c', 'host.c', 'link.c',
                 'nccl_environment.c', 'route.c')
kernel_modules += {'name': 'link_checksum', 'source': files('checksum_kernels.c'), 'tiers': ['f32']}

# NCCL comes apart from the toolkit. Only its header is needed here.
have_nccl = have_cuda and compiler.has_header_symbol('nccl.h', 'ncclCommInitRankConfig',
  dependencies: cuda_headers)
dependencies += declare_dependency(compile_args: '-DHAVE_NCCL=@0@'.format(have_nccl.to_int()))
if have_cuda
  sources += files('peer.c')
endif
if have_nccl
  sources += files('nccl.c')
endif
