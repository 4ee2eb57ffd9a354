python = import('python').find_installation(pure: false)
nanobind = run_command(python, '-c', 'import nanobind; print(nanobind.__path__[0])', check: true).stdout().strip()

core = python.extension_module(
  '_core',
  'core.cpp',
  'models.cpp',
  'request_queue.cpp',
  nanobind / 'src/nb_combined.cpp',
  cpp_args: ['-w', '-fno-strict-aliasing', '-isystem', nanobind / 'include', '-isystem', nanobind / 'ext/robin_map/include'],
  objects: command_objects,  # For the wheel's `advest` command.
  link_with: [libserve, libreport],
  dependencies: host_dep,
  # Our copy of the C++ library must not meet NumPy's.
  link_args: static_runtime + ['-Wl,--exclude-libs,ALL', '-s'],
  link_language: 'cpp',
  override_options: ['optimization=1'],
  limited_api: python.language_version().version_compare('>= 3.12') ? '3.12' : '',  # nanobind's oldest.
  subdir: 'advest',
  build_by_default: wheel,
  install: wheel,
)
alias_target('python-module', core)
if wheel
  install_subdir('advest', install_dir: python.get_install_dir(), exclude_directories: ['__pycache__', 'tracing/__pycache__'], install_tag: 'python-runtime')
  # From outside the package, the command starts without importing NumPy and pandas.
  install_data('advest/__main__.py', rename: '_advest_command.py', install_dir: python.get_install_dir(), install_tag: 'python-runtime')
endif
