# Finds the CUDA toolkit. Sets have_cuda, and if so nvcc, bin2c, cuda_headers (a dependency),
# ptx_architecture and cuda_architectures. Nothing links to the toolkit.
nvcc = find_program(get_option('nvcc'), '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = nvcc.found()
add_project_arguments('-DHAVE_CUDA=@0@'.format(have_cuda.to_int()), language: 'c')

if have_cuda
  fs = import('fs')
  toolkit = ''
  foreach line : run_command(nvcc, '--dryrun', '-ptx', 'none.cu', check: true).stderr().split('\n')
    if line.startswith('#$ _HERE_=')
      toolkit = fs.parent(line.split('=')[1])
    endif
  endforeach
  bin2c = find_program(toolkit / 'bin/bin2c', 'bin2c')
  header_folder = toolkit / 'targets/x86_64-linux/include'
  cuda_headers = declare_dependency(
    compile_args: fs.is_dir(header_folder) ? ['-isystem', header_folder] : [])

  supported = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  ptx_architecture = 'sm_70' in supported ? '70' : '75'
  cuda_architectures = [ptx_architecture]
endif
