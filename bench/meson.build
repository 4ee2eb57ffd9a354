executable(
  'floor',
  'floor.cpp',
  cpp_args: cpp.get_supported_arguments('-march=native'),
  build_by_default: false,
)
executable('product', 'product.cpp', dependencies: advest_dep, build_by_default: false)
executable('library', 'library.cpp', dependencies: host_dep, build_by_default: false)
