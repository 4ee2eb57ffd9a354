# Header-only or static throughout, so the program runs where none of these is installed.
host_libraries = declare_dependency(
  compile_args: ['-DFMT_HEADER_ONLY', '-DTOML_FLOAT_CHARCONV=1'],
  # Meson seeks a static library only in the compiler's own folders, where a cross compiler has none.
  dependencies: [cpp.find_library('z', kwargs: meson.is_cross_build() ? {} : {'static': true}), dependency('dl')],
)
# By file name, because with CUDA in the link Meson adds a plain -lstdc++.
static_runtime = ['-l:libstdc++.a', '-static-libstdc++', '-static-libgcc']

# Only its header is needed here. The library is loaded when mpirun starts the program.
mpi = dependency('ompi-c', required: get_option('mpi'))
summary('MPI', mpi.found() ? 'built' : 'left out: Open MPI was not found, or -Dmpi=disabled')

embedded_headers = custom_target(
  output: 'embedded_headers.cpp',
  depfile: 'embedded_headers.d',
  command: [import('python').find_installation(), files('model/embed.py'), meson.project_source_root(), '@OUTPUT@', '@DEPFILE@', cpp.cmd_array(), get_option('cpp_args')],
)

# It is apart from the rest, so that the tests can put it on an emulated GPU.
libcuda_runner = static_library(
  'cuda_runner',
  with_cuda ? ['run/card.cpp', 'run/cuda_runner.cpp'] : 'run/no_cuda_runner.cpp',
  cpp_args: '-DADVEST_GPU_ARCHITECTURES=' + ','.join(gpu_architectures),
  dependencies: [advest_dep, cuda_runtime],
  pic: true,
)
# It is apart too, so that a build with MPI and one without share every other object.
libhost_ranks = static_library(
  'host_ranks',
  'run/ranks.cpp',
  include_directories: includes,
  cpp_args: mpi.found() ? [] : '-DADVEST_WITHOUT_MPI',
  dependencies: [host_libraries, mpi.partial_dependency(compile_args: true).as_system()],
  pic: true,
  override_options: ['optimization=0'],
)
# The files that touch every row or every fit. Optimising the rest further only slows the build.
# Any that uses the engine's solver belongs here too, since the linker keeps the host's copy of it.
libhost_loops = static_library(
  'host_loops',
  'base/csv.cpp',
  'base/file.cpp',
  'data/cells.cpp',
  'data/data.cpp',
  'data/data_file.cpp',
  'data/data_table.cpp',
  'data/given_rows.cpp',
  'data/number_column.cpp',
  'data/totals.cpp',
  'run/cpu_runner.cpp',
  'run/fresh_data.cpp',
  'fit/identification.cpp',
  'fit/jumps.cpp',
  'study/journal.cpp',
  'study/population.cpp',
  'study/quadrature.cpp',
  'study/row.cpp',
  'study/summary.cpp',
  'study/tables.cpp',
  'study/theory.cpp',
  include_directories: includes,
  dependencies: host_libraries,
  pic: true,
  # In groups, because each compilation pays again for fmt.
  override_options: ['optimization=3', 'unity=on', 'unity_size=20'],
)
libhost_graphs = static_library(
  'host_graphs',
  'model/compiled_graph.cpp',
  'model/graph.cpp',
  'model/graph_derivatives.cpp',
  'model/graph_file.cpp',
  'model/graph_model.cpp',
  'model/graph_program.cpp',
  'model/graph_schedule.cpp',
  'model/graph_steps.cpp',
  'model/traced_model.cpp',
  include_directories: includes,
  dependencies: host_libraries,
  pic: true,
  override_options: ['optimization=1', 'unity=on', 'unity_size=20'],
)
# These compare each row with its simulated copies, in loops that only this level vectorises.
libhost_check = static_library(
  'host_check',
  'check/contrasts.cpp',
  'check/copies.cpp',
  'check/description.cpp',
  'check/moments.cpp',
  'check/residuals.cpp',
  'check/tenths.cpp',
  'check/verdict.cpp',
  include_directories: includes,
  cpp_args: ['-ffp-contract=off', '-fno-trapping-math', '-fno-math-errno'],
  dependencies: host_libraries,
  pic: true,
  override_options: ['optimization=3', 'unity=on', 'unity_size=20'],
)
libhost = static_library(
  'host',
  'base/current_context.cpp',
  'base/expression.cpp',
  'base/process.cpp',
  'base/progress.cpp',
  'base/spelling.cpp',
  'base/text_table.cpp',
  'data/file_kind.cpp',
  'data/file_layout.cpp',
  'data/model_data.cpp',
  'data/preview.cpp',
  'model/cache.cpp',
  'model/compiler.cpp',
  'model/compiler_log.cpp',
  'model/declared_model.cpp',
  'model/last_compiled.cpp',
  'model/loader.cpp',
  'model/own_files.cpp',
  'model/preprocessed.cpp',
  'request/field.cpp',
  'request/options.cpp',
  'request/specification.cpp',
  'run/cross_check.cpp',
  'run/derived.cpp',
  'run/execution.cpp',
  'run/find_cublas.cpp',
  'run/gpu_choice.cpp',
  'run/launch.cpp',
  'fit/adapted.cpp',
  'fit/bootstrap.cpp',
  'fit/budget.cpp',
  'fit/estimate.cpp',
  'fit/feature_names.cpp',
  'fit/fitter.cpp',
  'fit/inputs.cpp',
  'fit/intervals.cpp',
  'fit/notes.cpp',
  'fit/result.cpp',
  'fit/simulation.cpp',
  'fit/starts.cpp',
  'fit/test_of_fit.cpp',
  'fit/views.cpp',
  'study/axes.cpp',
  'study/folder_files.cpp',
  'study/format_1.cpp',
  'study/grid.cpp',
  'study/merge.cpp',
  'study/plan.cpp',
  'study/result_files.cpp',
  'study/run_folder.cpp',
  'study/same_run.cpp',
  'study/stored_run.cpp',
  'study/study.cpp',
  'study/study_run.cpp',
  'study/views.cpp',
  'advest/advest.cpp',
  embedded_headers,
  include_directories: includes,
  dependencies: host_libraries,
  link_whole: [libhost_loops, libhost_graphs, libhost_ranks, libhost_check],
  pic: true,
  override_options: ['optimization=1', 'unity=on', 'unity_size=20'],
)
host_dep = declare_dependency(
  link_with: [libhost, libcuda_runner],
  dependencies: [advest_dep, host_libraries],
)

subdir('report')
libserve = static_library(
  'serve',
  'cli/serve.cpp',
  'cli/serve_channel.cpp',
  include_directories: includes,
  dependencies: host_libraries,
  pic: true,
  override_options: ['optimization=1', 'unity=on'],
)
advest = executable(
  'advest',
  'cli/main.cpp',
  cpp_args: '-fPIC',  # The wheel's command is this object, linked into Python's extension module.
  link_with: [libserve, libreport],
  dependencies: host_dep,
  link_args: static_runtime,
  link_language: 'cpp',
  override_options: ['optimization=1'],
  build_by_default: not wheel,
  install: not wheel,
)
command_objects = advest.extract_objects('cli/main.cpp')
if get_option('python')
  subdir('python')
endif
