report_sources = files(
  'figures.cpp',
  'fit_page.cpp',
  'html.cpp',
  'labels.cpp',
  'latex.cpp',
  'paired.cpp',
  'plot.cpp',
  'results_file.cpp',
  'run_page.cpp',
  'saved_run.cpp',
)

fs = import('fs')
embedded = {'published': fs.read('published.csv')}
foreach study : ['two-gaussians', 'laplace-gaussian', 'gaussian2', 'gaussian-mean', 'flow']
  embedded += {study.underscorify(): fs.read('../../examples/studies' / study + '.toml')}
endforeach

reproduce_sources = [
  files('comparison.cpp', 'likelihood_page.cpp', 'paper.cpp', 'paper_figures.cpp', 'paper_page.cpp'),
  configure_file(input: 'embedded.cpp.in', output: 'embedded.cpp', configuration: embedded),
]
