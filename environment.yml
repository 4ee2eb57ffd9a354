# A compiler and every library that a build needs, with no root. See docs/install.md.
name: advest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - git
  - ninja
  - pkg-config
  - binutils
  - gxx=12  # Every CUDA from 12.0 accepts it.
  - conda-gcc-specs  # So that g++ searches this environment.
  - sysroot_linux-64=2.28  # What it builds runs on this glibc or later.
  - cli11=2
  - fmt=12
  - libboost-headers=1
  - nlohmann_json=3
  - tomlplusplus=3
  - xsimd=14
  - zlib=1
