fs = import('fs')
embedded = {'published': fs.read('published.csv')}
foreach study : ['two-gaussians', 'laplace-gaussian', 'gaussian2', 'gaussian-mean', 'flow']
  embedded += {study.underscorify(): fs.read('../../examples/studies' / study + '.toml')}
endforeach

libreport = static_library(
  'report',
  'comparison.cpp',
  'figures.cpp',
  'fit_figures.cpp',
  'fit_json.cpp',
  'fit_page.cpp',
  'html.cpp',
  'labels.cpp',
  'latex.cpp',
  'paired.cpp',
  'paper.cpp',
  'paper_figures.cpp',
  'paper_page.cpp',
  'plot.cpp',
  'report.cpp',
  'reproduce.cpp',
  'results_file.cpp',
  'run_page.cpp',
  'saved_run.cpp',
  configure_file(input: 'embedded.cpp.in', output: 'embedded.cpp', configuration: embedded),
  include_directories: includes,
  dependencies: host_libraries,
  pic: true,
  override_options: ['optimization=1', 'unity=on', 'unity_size=20'],
)
