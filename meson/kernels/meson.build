# Compiles each entry of kernel_modules for its tiers and for every target, and defines its
# struct module. An entry is {'name': ..., 'source': files(...)}, with 'tiers' if not all four
# arithmetic ones, and with 'halves': true for f16s as well.
#
# To add a tier:
# 1. Name it in include/orchestrate/types.h, and give its storage and roundoff in numerics/tier.h.
# 2. Define real and its operations under numerics/tiers/, and choose that in dialect.h. A tier
#    that changes only the storage needs only packed.h, as f16s does.
# 3. Add it to this file.
# 4. If it has its own arithmetic, add its probes to devices/helper/protocol.h and its place to
#    policies/routes.c. Give it a default tolerance in policies/.
#
# The tests loop over the tiers, so they then hold it to the same bits on every device.
cpu_targets = {'scalar': []}
if host_machine.cpu_family() == 'x86_64'
  cpu_targets += {'avx2': ['-mavx2', '-mfma', '-mf16c'],
                  'avx512': ['-mfma', '-mf16c', '-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl']}
endif

# A sanitiser watches each module's first tier. The others make the same accesses, and take many
# times as long to compile under it.
unsanitised = []
if get_option('b_sanitize') != 'none'
  unsanitised = ['b_sanitize=none', 'optimization=2']
endif

embed = files('../../numerics/targets/opencl/embed')
kernel_objects = []
signed = []
cuda_kernels = []  # for each module and tier: {'name', 'ptx', 'fatbin'}

foreach module : kernel_modules
  declarations = []
  initialisers = []
  tiers = module.get('tiers', ['f32', 'df64', 'f64', 'f64_precise'])
  tiers += module.get('halves', false) ? ['f16s'] : []
  foreach tier : tiers
    name = module['name'] + '_' + tier
    tier_flag = '-DDIALECT_TIER_' + tier.to_upper()
    member = '    .tiers[TIER_@0@]'.format(tier.to_upper())

    foreach target, flags : cpu_targets
      table = name + '_' + target
      compiled = static_library(table, module['source'],
        include_directories: root, build_by_default: false,
        override_options: tier == tiers[0] ? [] : unsanitised,
        c_args: flags + [tier_flag, '-DDIALECT_TARGET_' + target.to_upper(),
                         '-DDIALECT_TABLE=' + table])
      kernel_objects += compiled.extract_all_objects(recursive: false)
      signed += compiled.extract_all_objects(recursive: false)
      declarations += 'extern const struct cpu_kernel @0@[];'.format(table)
      initialisers += '@0@.cpu[CPU_@1@] = @2@,'.format(member, target.to_upper(), table)
    endforeach

    if have_opencl
      text = custom_target(name + '_opencl.c', input: module['source'], output: name + '_opencl.c',
        capture: true, depfile: name + '_opencl.d', depend_files: embed,
        command: ['sh', embed, name + '_opencl', compiler.cmd_array(), tier_flag, '-x', 'c',
                  '-I', meson.project_source_root(), '-MD', '-MF', '@DEPFILE@', '-MT', name,
                  '@INPUT@'])
      sources += text
      signed += text
      declarations += 'extern const char @0@_opencl[];'.format(name)
      initialisers += '@0@.opencl = @1@_opencl,'.format(member, name)
    endif

    if have_cuda
      # The machine code is made from this PTX, so what the tests run is what is shipped.
      ptx = custom_target(name + '.ptx', input: module['source'], output: name + '.ptx',
        depfile: name + '.d', command: compile_ptx + tier_flag)
      codes = ['compute_' + ptx_architecture]
      foreach architecture : cuda_architectures
        codes += 'sm_' + architecture
      endforeach
      fatbin = custom_target(name + '.fatbin', input: ptx, output: name + '.fatbin',
        command: compile_fatbin + ('-code=' + ','.join(codes)))
      sources += custom_target(name + '_fatbin.c', input: fatbin, output: name + '_fatbin.c',
        capture: true,
        command: [bin2c, '--const', '--type', 'longlong', '--name', name + '_fatbin', '@INPUT@'])
      signed += fatbin
      cuda_kernels += {'name': name, 'ptx': ptx, 'fatbin': fatbin}
      declarations += 'extern const unsigned long long @0@_fatbin[];'.format(name)
      initialisers += '@0@.fatbin = @1@_fatbin,'.format(member, name)
    endif
  endforeach

  sources += configure_file(input: 'module.c.in', output: module['name'] + '_module.c',
    configuration: {'NAME': module['name'], 'DECLARATIONS': '\n'.join(declarations),
                    'INITIALISERS': '\n'.join(initialisers)})
endforeach

sources += custom_target('signature.c', input: signed, output: 'signature.c', capture: true,
  command: [find_program('sign'), '@INPUT@'])
