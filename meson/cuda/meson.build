# Finds a CUDA toolkit that works, and sets have_cuda. If it is true, also:
#   compile_ptx               a custom target's command, as are compile_fatbin and bin2c
#   cuda_headers              a dependency; nothing links to the toolkit
#   have_cublas, have_cufft   whether those optional headers compile
#   cuda_version              as CUDA counts: 12090 is 12.9
#   ptx_architecture          of the PTX in every fatbin, which any later card can compile
#   cuda_architectures        of the machine code
fs = import('fs')
nvcc = find_program(get_option('nvcc'), '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = false
cuda_problem = ''

if nvcc.found()
  banner = run_command(nvcc, '--version', check: false).stdout().split('release ')
  cuda_release = banner.get(1, '0').split(',')[0]
  supported = run_command(nvcc, '--list-gpu-code', check: false).stdout().split()
  ptx_architecture = 'sm_70' in supported ? '70' : '75'

  if cuda_release == '0'
    cuda_problem = 'it does not run. Repair the toolkit, or name another with -Dnvcc=PATH'
  elif cuda_release.version_compare('<12.0')
    cuda_problem = 'it is CUDA @0@. Install CUDA 12 or later'.format(cuda_release)
  else
    # A toolkit refuses host compilers newer than itself, and distributions keep older ones.
    foreach host : ['', 'g++-14', 'g++-13', 'g++-12', 'g++-11']
      nvcc_flags = ['-arch=compute_' + ptx_architecture, '-fmad=false',
                    '-Wno-deprecated-gpu-targets'] + (host == '' ? [] : ['-ccbin', host])
      trial = run_command(nvcc, nvcc_flags, '-fatbin', '-code=sm_' + ptx_architecture, '-x', 'cu',
        '/dev/null', '-o', meson.project_build_root() / 'trial.fatbin', check: false)
      if trial.returncode() == 0
        have_cuda = true
        break
      elif host == ''
        cuda_problem = ('it cannot compile an empty kernel file. Install a g++ that CUDA @0@ ' +
          'supports, or name another toolkit with -Dnvcc=PATH. It said:\n@1@').format(
          cuda_release, trial.stderr().strip())
      endif
    endforeach
  endif

  if not have_cuda and get_option('cuda').enabled()
    error('@0@ is of no use: @1@'.format(nvcc.full_path(), cuda_problem))
  elif not have_cuda
    warning('This build is CPU-only, because @0@ is of no use: @1@'.format(
      nvcc.full_path(), cuda_problem))
  endif
endif

add_project_arguments('-DHAVE_CUDA=@0@'.format(have_cuda.to_int()), language: 'c')
if not have_cuda
  summary('CUDA', 'no: this build is CPU-only')
  subdir_done()
endif

toolkit = fs.parent(fs.parent(nvcc.full_path()))
foreach line : run_command(nvcc, '--dryrun', '-ptx', 'none.cu', check: true).stderr().split('\n')
  if line.startswith('#$ _HERE_=')
    toolkit = fs.parent(line.split('=')[1])
  endif
endforeach
bin2c = find_program(toolkit / 'bin/bin2c', 'bin2c')
compile_ptx = [nvcc, nvcc_flags, '-ptx', '-x', 'cu', '-I', meson.project_source_root(),
               '-MD', '-MF', '@DEPFILE@', '-MT', '@OUTPUT@', '-o', '@OUTPUT@', '@INPUT@']
compile_fatbin = [nvcc, nvcc_flags, '-fatbin', '-o', '@OUTPUT@', '@INPUT@']

# A distribution's toolkit has no such folder: its headers are with the system's.
platform = toolkit / 'targets' / host_machine.cpu_family() + '-linux'
cuda_headers = declare_dependency(
  compile_args: fs.is_dir(platform / 'include') ? ['-isystem', platform / 'include'] : [])

# These are packaged apart from nvcc, and another toolkit's may be all that the system has.
have_cublas = compiler.check_header('cublas_v2.h', dependencies: cuda_headers)
have_cufft = compiler.check_header('cufft.h', dependencies: cuda_headers)
foreach library, found : {'cuBLAS': have_cublas, 'cuFFT': have_cufft}
  if not found
    warning('CUDA @0@\'s @1@ header is missing, so this build does without @1@.'.format(
      cuda_release, library))
  endif
endforeach

cuda_architectures = []
foreach choice : get_option('gpu_architectures')
  wanted = [choice]
  if choice == 'all'
    # Code serves the later cards of its major version: 86 serves 89, and 100 serves 103.
    wanted = ['70', '75', '80', '86']
    foreach code : supported
      number = code.split('_')[-1]
      if number.endswith('0') and number.version_compare('>=90')
        wanted += number
      endif
    endforeach
  elif choice == 'present'
    wanted = []
    smi = find_program('nvidia-smi', required: false)
    if smi.found()
      cards = run_command('timeout', '20', smi, '--query-gpu=compute_cap', '--format=csv,noheader',
        check: false)
      wanted = cards.returncode() == 0 ? cards.stdout().replace('.', '').split() : []
    endif
  endif

  foreach architecture : wanted
    too_old = architecture.version_compare('<' + ptx_architecture)
    if 'sm_' + architecture in supported and not too_old
      cuda_architectures += architecture in cuda_architectures ? [] : architecture
    elif choice == architecture
      error(('gpu_architectures: CUDA @0@ cannot build the kernels for "@1@". Give "present", ' +
        '"all", or numbers from @2@ up that `nvcc --list-gpu-code` shows; 70 needs CUDA 12.').format(
        cuda_release, choice, ptx_architecture))
    elif choice == 'present' and architecture == '70'
      warning(('CUDA @0@ cannot build for this machine\'s Volta card (sm_70), which will go ' +
        'unused. Install CUDA 12 and name it with -Dnvcc=PATH.').format(cuda_release))
    elif choice == 'present' and too_old
      warning('This machine\'s sm_@0@ card will go unused: the kernels need sm_@1@ or later.'.format(
        architecture, ptx_architecture))
    endif
  endforeach
endforeach
if cuda_architectures.length() == 0
  cuda_architectures = [ptx_architecture]
endif

cuda_version = 1000 * cuda_release.split('.')[0].to_int() + 10 * cuda_release.split('.')[1].to_int()
configure_file(input: 'toolkit.h.in', output: 'toolkit.h', configuration: {
  'VERSION': cuda_version,
  'PTX_ARCHITECTURE': ptx_architecture,
  'ARCHITECTURES': ', '.join(cuda_architectures),
  'HAS_CUBLAS': have_cublas.to_int(),
  'HAS_CUFFT': have_cufft.to_int(),
  'LIBRARY_FOLDER': platform / 'lib'})
summary('CUDA', '@0@, machine code for sm_@1@, PTX for sm_@2@ and later'.format(
  cuda_release, ', sm_'.join(cuda_architectures), ptx_architecture))
