project(
  'advest',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 1.12',
  default_options: [
    'buildtype=release',
    'b_ndebug=if-release',
    'cpp_std=c++20',
    'cuda_std=c++20',
    'libdir=lib',
    'python.allow_limited_api=false',
    'warning_level=2',
  ],
)

cpp = meson.get_compiler('cpp')
wheel = get_option('wheel')

# A header of each library, and its package in Debian.
libraries = {
  'boost/math/quadrature/gauss_kronrod.hpp': 'libboost-dev',
  'CLI/CLI.hpp': 'libcli11-dev',
  'fmt/format.h': 'libfmt-dev',
  'nlohmann/json.hpp': 'nlohmann-json3-dev',
  'toml++/toml.h': 'libtomlplusplus-dev',
  'xsimd/xsimd.hpp': 'libxsimd-dev',
  'zlib.h': 'zlib1g-dev',
}
missing = []
foreach header, package : libraries
  missing += cpp.has_header(header) ? [] : package
endforeach
if missing.length() > 0
  error('System libraries are missing. On Debian or Ubuntu: apt install', ' '.join(missing),
        '\nWithout root, use the conda environment in environment.yml. See docs/install.md.')
endif

add_project_arguments(
  '-DADVEST_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=fast',
  '-fno-math-errno',
  '-Wshadow',
  language: 'cpp',
)

with_cuda = add_languages('cuda', required: get_option('cuda'), native: false)
summary('CUDA back end', with_cuda ? 'built' : 'left out: nvcc was not found, or -Dcuda=disabled')

# `host` is there for <advest/advest.hpp>.
includes = include_directories('.', 'host')

subdir('kernels')
subdir('host')
subdir('package')
if wheel
  subdir_done()
endif
subdir('bench')
subdir('tests')

meson.override_dependency('advest', declare_dependency(dependencies: [host_dep, cuda_runtime]))
# `fit`, `simulate`, `run` and `theory`. The back ends that they call are in libadvest.a.
static_library('advest_estimator', link_whole: [libhost, libcuda_runner], install: true)
headers = get_option('includedir') / 'advest'
install_subdir('host/advest', install_dir: get_option('includedir'), exclude_files: 'advest.cpp')
install_subdir('host/types', install_dir: headers / 'host')
install_subdir('engine', install_dir: headers)
install_subdir('kernels', install_dir: headers, exclude_files: 'meson.build')
import('pkgconfig').generate(
  name: 'advest',
  libraries: ['-L${libdir}', '-ladvest_estimator', libadvest, '-l:libz.a', '-ldl', threads, cuda_runtime],
  description: 'Adversarial estimation: AGE and f-GAN',
)
