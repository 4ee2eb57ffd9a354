# None of this is built by default; `ninja test-programs` builds it all.
#
#   library_tests   the real library and host code, on the CPU and on a GPU if there is one
#   emulated_tests  the CUDA sources on the emulator, for the models in emulator/kernels.cpp
#   thread_tests, address_tests
#                   the same sources under a sanitiser, which run the suite "sanitised"
#   emulated_advest the command line on the emulator

if not (
  cpp.has_header('doctest/doctest.h', required: get_option('tests'))
  and cpp.has_header('Random123/philox.h', required: get_option('tests'))
)
  subdir_done()
endif

quick = {'build_by_default': false, 'override_options': ['optimization=0', 'unity=on', 'unity_size=20']}
tuned = {'build_by_default': false, 'override_options': ['optimization=1']}
with_emulator = [includes, include_directories('emulator/include')]

# Tests that need no CUDA header, and so are compiled once.
common = static_library(
  'common',
  'kernels/covariates_test.cpp',
  'kernels/cuda/adapted_test.cpp',
  'kernels/cuda/graph_test.cpp',
  'kernels/cuda/regimes_test.cpp',
  'kernels/density_test.cpp',
  'kernels/draw_test.cpp',
  'kernels/fit_test.cpp',
  'kernels/network_test.cpp',
  'kernels/reference_test.cpp',
  'kernels/row_placement_test.cpp',
  'kernels/validate_test.cpp',
  'kernels/wide_test.cpp',
  'support/graphs.cpp',
  'support/oracle.cpp',
  include_directories: includes,
  kwargs: quick,
)
own_models = static_library('own_models', 'support/models.cpp', include_directories: includes, kwargs: tuned)
thread_test_source = files('kernels/cpu/threads_test.cpp')
doctest_main = static_library('doctest_main', 'support/main.cpp', kwargs: quick)
real_targets = static_library(
  'real_targets',
  'kernels/cpu/adapted_samples_test.cpp',
  'kernels/cpu/adapted_test.cpp',
  'kernels/cpu/black_box_test.cpp',
  'kernels/cpu/large_test.cpp',
  'kernels/cpu/verdicts_test.cpp',
  'kernels/flow_test.cpp',
  'support/targets.cpp',
  with_cuda ? 'support/models.cu' : [],
  cpp_args: with_cuda ? [] : '-DADVEST_WITHOUT_CUDA',
  cuda_args: '-Xptxas=-O0',  # It saves a minute, and no test times this model.
  include_directories: includes,
  dependencies: cuda_runtime,
  kwargs: tuned,
)

allocation_counters = []
foreach function : ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'posix_memalign']
  allocation_counters += '-Wl,--wrap=' + function
endforeach
programs = [
  executable(
    'library_tests',
    'engine/arena_test.cpp',
    'engine/adapted_parts_test.cpp',
    'engine/decompositions_test.cpp',
    'engine/dual_test.cpp',
    'engine/loss_test.cpp',
    'engine/nodes_test.cpp',
    'engine/matrix_test.cpp',
    'engine/stratified_test.cpp',
    'host/api_test.cpp',
    'host/cross_check_test.cpp',
    'host/data_test.cpp',
    'host/implicit_functions_test.cpp',
    'host/interpreter_test.cpp',
    'host/saved_model_test.cpp',
    'host/study_test.cpp',
    'host/summary_test.cpp',
    'kernels/builtin_test.cpp',
    'kernels/cpu/accumulator_test.cpp',
    'kernels/cpu/allocation_test.cpp',
    'kernels/cpu/compression_test.cpp',
    'kernels/cpu/pool_test.cpp',
    'kernels/cpu/products_test.cpp',
    'kernels/cpu/simulator_test.cpp',
    thread_test_source,
    link_whole: [common, own_models, doctest_main, real_targets],
    dependencies: host_dep,
    link_args: static_runtime + allocation_counters,
    link_language: 'cpp',
    kwargs: quick,
  ),
]

emulator = static_library(
  'emulator',
  '../host/run/card.cpp',
  'emulator/cublas.cpp',
  'emulator/runtime.cpp',
  'emulator/threads.cpp',
  include_directories: with_emulator,
  build_by_default: false,
  override_options: ['optimization=2'],
)
emulated_cases = static_library(
  'emulated_cases',
  'kernels/cuda/host_side_test.cpp',
  'support/targets.cpp',
  include_directories: with_emulator,
  kwargs: quick,
)
foreach name, sanitiser : {
  'emulated': [],
  'thread': ['-fsanitize=thread', '-g1'],
  'address': ['-fsanitize=address', '-fno-sanitize-address-use-after-scope', '-g1'],
}
  # Only a sanitiser needs its own copy of what shares out the CPU's work.
  backends = static_library(
    name + '_backends',
    'emulator/kernels.cpp',
    name == 'emulated' ? [] : 'emulator/cpu.cpp',
    objects: [
      common_kernels.extract_objects(checked_sources),
      name == 'emulated' ? [common_kernels.extract_objects(cpu_sources), libadvest.extract_objects(catalog_source)] : [],
    ],
    cpp_args: contents + sanitiser + ['-Wno-subobject-linkage'],  # They include source files.
    include_directories: with_emulator,
    link_with: [emulator, chunks],
    dependencies: threads,
    build_by_default: false,
    override_options: ['optimization=1', 'b_ndebug=false'],
  )
  if name == 'emulated'
    programs += executable(
      'emulated_advest',
      objects: command_objects,
      link_with: [libserve, libreport, libhost, backends],
      build_by_default: false,
    )
  endif
  programs += executable(
    name + '_tests',
    name == 'emulated' ? [] : thread_test_source,
    cpp_args: sanitiser,
    link_args: sanitiser,
    include_directories: includes,
    link_whole: [backends, common, own_models, doctest_main, emulated_cases],
    link_with: libhost,
    kwargs: quick,
  )
endforeach

# The simulators are compiled as a user's header is, for the machine in hand.
like_a_header = ['-march=native', '-fno-math-errno'] + cpp.get_supported_arguments(
  '--param=max-completely-peeled-insns=10000',
  '--param=max-peel-branches=10000',
  '-Wno-uninitialized',
  '-Wno-maybe-uninitialized',
)
programs += executable(
  'precision',
  'monte_carlo/models.cpp',
  'monte_carlo/precision.cpp',
  'monte_carlo/problems.cpp',
  cpp_args: ['-DFMT_HEADER_ONLY', like_a_header],
  dependencies: advest_dep,
  build_by_default: false,
  override_options: ['optimization=3'],
)

alias_target('test-programs', programs + (get_option('python') ? [core] : []))
