# What an installed copy carries beside its code: notices, and CMake's description of the library.

fs = import('fs')

# A header of each library whose code ends up in ours.
carried = libraries.keys() + (mpi.found() ? ['mpi.h'] : [])
options = []
cuda_toolkit = ''
if with_cuda
  # The nvcc on the path may be a script in another folder, so the real one says where it is.
  steps = run_command(meson.get_compiler('cuda').cmd_array()[-1], '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true)
  cuda_toolkit = fs.parent(steps.stderr().split('_HERE_=')[1].split('\n')[0])
  options += ['--cuda-toolkit', cuda_toolkit]
endif
if wheel
  options += '--nanobind'
endif
if mpi.found()
  options += ['--include', mpi.get_variable(pkgconfig: 'includedir')]
endif
interpreter = wheel ? python : import('python').find_installation()
documents = wheel ? python.get_install_dir() / 'advest' : get_option('datadir') / 'doc/advest'
custom_target(
  'notices',
  output: 'NOTICES.txt',
  command: [interpreter, files('notices.py'), options, '--headers', carried, '--', cpp.cmd_array(), get_option('cpp_args')],
  capture: true,
  install: true,
  install_dir: documents,
  install_tag: 'runtime',
)
if wheel
  subdir_done()
endif

install_data('../LICENSE', install_dir: documents)

here = get_option('prefix') / get_option('libdir') / 'cmake/advest'
foreach file : ['advest-config.cmake', 'advest-config-version.cmake']
  configure_file(
    input: file + '.in',
    output: file,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'way_to_headers': fs.relative_to(get_option('prefix') / get_option('includedir'), here),
      'cuda_toolkit': cuda_toolkit,
      'cuda_version': with_cuda ? meson.get_compiler('cuda').version().split('.')[0] : '',
    },
    install_dir: get_option('libdir') / 'cmake/advest',
  )
endforeach
