# All that a build needs, from conda-forge and without root. See docs/packaging.md.
name: bitsift
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - cmake>=3.22
  - ninja
  - pkg-config
  - tbb-devel
  - libhwy
  - xxhash
  - cli11
  - fmt
  - isa-l
  - zstd
  - liblzma-devel
  - bzip2
  - libiconv
  - libmd
  - re2
  - croaring
  - gtest
  - gmock
