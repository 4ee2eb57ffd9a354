# What an installed copy carries beside its code: notices, and CMake's description of the library.

# A header of each library whose code ends up in ours.
carried = libraries.keys() + (mpi.found() ? ['mpi.h'] : [])
options = []
if with_cuda
  options += ['--nvcc', meson.get_compiler('cuda').cmd_array()[-1]]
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

fs = import('fs')
here = get_option('prefix') / get_option('libdir') / 'cmake/advest'
cuda_toolkit = ''
if with_cuda
  nvcc = find_program(meson.get_compiler('cuda').cmd_array()[-1]).full_path()
  cuda_toolkit = fs.parent(fs.parent(nvcc))
endif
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
