threads = dependency('threads')

widest = host_machine.cpu_family() == 'x86_64' ? get_option('widest_instruction_set') : 'baseline'
# Only the files that choose among the kernels need these, so a change of them rebuilds little.
contents = ['-DADVEST_WIDEST_INSTRUCTION_SET=' + widest] + (get_option('flow') ? [] : ['-DADVEST_WITHOUT_FLOW'])
instruction_sets = {'baseline': []}
if widest != 'baseline'
  instruction_sets += {'avx2': ['-mavx2', '-mfma']}
endif
if widest == 'avx512'
  instruction_sets += {
    'avx512': ['-mavx512f', '-mavx512cd', '-mavx512dq', '-mavx512bw', '-mfma']
    # GCC 12 warns about its own intrinsics' undefined operands.
    + cpp.get_supported_arguments('-Wno-uninitialized', '-Wno-maybe-uninitialized'),
  }
endif
model_lists = {'quick': 'QuickModels'} + (get_option('flow') ? {'slow': 'SlowModels'} : {})

# The tests compile the first two groups again, under their sanitisers.
catalog_source = files('catalog.cpp')
cpu_sources = files('cpu/accumulator.cpp', 'cpu/backend.cpp', 'cpu/fit.cpp', 'cpu/pool.cpp')
checked_sources = files(
  'cpu/adapted_fit.cpp',
  'cpu/blas.cpp',
  'cpu/graph.cpp',
  'cpu/whole_samples.cpp',
  'cuda/backend.cpp',
  'cuda/graph.cpp',
  'cuda/plan.cpp',
  'validate.cpp',
)

gpu_architectures = get_option('gpu_architectures')
if gpu_architectures.length() == 0
  error('gpu_architectures needs at least one compute capability, such as 90')
endif
cuda_code = []
foreach architecture : gpu_architectures
  if architecture == '' or architecture.strip('0123456789') != '' or architecture.to_int() < 75
    error(f'gpu_architectures takes whole numbers from 75 up, such as 80,90, and not "@architecture@"')
  endif
  cuda_code += 'sm_' + architecture
endforeach

cuda_runtime = dependency('', required: false)
if with_cuda
  cuda_runtime = dependency('cuda', version: '>= 12', modules: ['cudart_static'], static: true)
  add_project_arguments(
    '--expt-relaxed-constexpr',
    '--Werror=all-warnings',  # A host call in device code is only a warning, and an empty kernel.
    '-Xfatbin=-compress-all',
    '--ftz=true',
    '--prec-sqrt=false',
    get_option('optimization') == '0' ? [] : '--generate-line-info',  # -G has it, and conflicts.
    '--generate-code=arch=compute_75,code=[@0@,compute_75]'.format(','.join(cuda_code)),
    language: 'cuda',
  )
endif

parts = []
if with_cuda
  foreach name : ['builtin', 'adapted']
    parts += static_library(f'cuda_@name@', f'cuda/@name@.cu', cuda_args: contents + '-DADVEST_MODELS=QuickModels', pic: true)
  endforeach
endif
# Draws and losses are long chains of steps, which run faster side by side.
interleaving = cpp.get_supported_arguments('-fschedule-insns', '-fsched-pressure')
# Loads that move above a branch leave the interpreter's sums no registers.
no_hoisting = cpp.get_supported_arguments('-fno-code-hoisting')
chunks = []
foreach set, flags : instruction_sets
  arguments = flags + ['-DADVEST_INSTRUCTION_SET=' + set]
  chunks += static_library(f'cpu_@set@_common', 'cpu/common_loops.cpp', cpp_args: arguments + interleaving, pic: true)
  chunks += static_library(f'cpu_@set@_products', 'cpu/product_loops.cpp', cpp_args: arguments, pic: true)
  chunks += static_library(f'cpu_@set@_adapted', 'cpu/adapted_loops.cpp', cpp_args: arguments, pic: true)
  chunks += static_library(f'cpu_@set@_graph', 'cpu/graph_loops.cpp', cpp_args: arguments + no_hoisting, pic: true)
  foreach name, models : model_lists
    chunks += static_library(
      f'cpu_@set@_@name@',
      'cpu/builtin.cpp',
      cpp_args: arguments + ['-DADVEST_MODELS=' + models],
      pic: true,
    )
  endforeach
endforeach

# All that does not depend on the list of models.
common_kernels = static_library(
  'common_kernels',
  cpu_sources,
  checked_sources,
  cpp_args: contents,
  dependencies: threads,
  pic: true,
)
# Only these see the toolkit's headers, so builds with CUDA and without share the other objects.
parts += static_library(
  'cuda_common',
  with_cuda ? ['cuda/blas.cpp', 'cuda/device.cu', 'cuda/graph.cu', 'cuda/plumbing.cu', 'cuda/wide.cu'] : 'cuda/absent.cpp',
  cpp_args: contents,
  dependencies: [threads, cuda_runtime],
  pic: true,
)

libadvest = static_library(
  'advest',
  catalog_source,
  cpp_args: contents,
  link_whole: [parts, chunks, common_kernels],
  pic: true,
  install: not wheel,
)
advest_dep = declare_dependency(
  link_with: libadvest,
  dependencies: [threads, cuda_runtime.partial_dependency(link_args: true, links: true)],
  include_directories: includes,
)
