# Header-only or static throughout, so the program runs where none of these is installed.
host_libraries = declare_dependency(
  compile_args: ['-DFMT_HEADER_ONLY', '-DTOML_FLOAT_CHARCONV=1'],
  dependencies: [cpp.find_library('csv', static: true), cpp.find_library('z', static: true)],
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
  with_cuda ? 'run/cuda_runner.cpp' : 'run/no_cuda_runner.cpp',
  dependencies: advest_dep,
  pic: true,
)
libhost = static_library(
  'host',
  'base/progress.cpp',
  'base/text_table.cpp',
  'base/console.cpp',
  'data/data.cpp',
  'data/data_file.cpp',
  'data/given_rows.cpp',
  'base/csv.cpp',
  'base/digest.cpp',
  'model/cache.cpp',
  'model/compiler.cpp',
  'model/loader.cpp',
  'base/process.cpp',
  embedded_headers,
  'study/tables.cpp',
  'base/file.cpp',
  'study/journal.cpp',
  'study/plan.cpp',
  'study/run_folder.cpp',
  'study/summary.cpp',
  'run/cpu_runner.cpp',
  'run/cross_check.cpp',
  'run/execution.cpp',
  'run/fresh_data.cpp',
  'run/ranks.cpp',
  'run/runner.cpp',
  'fit/bootstrap.cpp',
  'fit/estimate.cpp',
  'fit/fitter.cpp',
  'fit/identification.cpp',
  'fit/intervals.cpp',
  'fit/jumps.cpp',
  'fit/request.cpp',
  'fit/result.cpp',
  'fit/simulation.cpp',
  'fit/starts.cpp',
  'fit/views.cpp',
  'study/axes.cpp',
  'study/cell.cpp',
  'study/keys.cpp',
  'study/materials.cpp',
  'study/requirements.cpp',
  'base/spelling.cpp',
  'study/study.cpp',
  'study/population.cpp',
  'study/quadrature.cpp',
  'study/theory.cpp',
  include_directories: includes,
  cpp_args: mpi.found() ? [] : '-DADVEST_WITHOUT_MPI',
  dependencies: [host_libraries, mpi.partial_dependency(compile_args: true).as_system()],
  pic: true,
  # In groups, because each compilation pays again for fmt.
  override_options: ['optimization=2', 'unity=on', 'unity_size=12'],
)
host_dep = declare_dependency(
  link_with: [libhost, libcuda_runner],
  dependencies: [advest_dep, host_libraries],
)

subdir('report')
libcommands = static_library(
  'commands',
  report_sources,
  reproduce_sources,
  'cli/command_line.cpp',
  'cli/fit_command.cpp',
  'cli/merge_command.cpp',
  'cli/report_command.cpp',
  'cli/reproduce_command.cpp',
  'cli/run_command.cpp',
  'cli/simulate_command.cpp',
  'cli/theory_command.cpp',
  'cli/views.cpp',
  include_directories: includes,
  dependencies: host_libraries,
  pic: true,
  override_options: ['optimization=1', 'unity=on', 'unity_size=14'],
)

if get_option('python')
  subdir('python')
endif
advest = executable(
  'advest',
  'cli/main.cpp',
  link_with: libcommands,
  dependencies: host_dep,
  link_args: static_runtime,
  link_language: 'cpp',
  build_by_default: not wheel,
  install: not wheel,
)
