# Only its headers: the loader is opened when devices are listed.
have_opencl = compiler.check_header('CL/cl_ext.h', prefix: '#define CL_TARGET_OPENCL_VERSION 300',
  required: get_option('opencl'))
summary('OpenCL', have_opencl ? 'yes' : 'no: its headers are missing, or it was turned off')
if have_opencl
  sources += files('cards.c', 'compiler.c', 'launch.c', 'loader.c', 'memory.c', 'opencl.c',
                   'streams.c', 'survey.c')
else
  sources += files('absent.c')
endif
