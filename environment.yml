# Everything needed to build, test and lint riffle. `./dev` creates it.
name: riffle
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.28
  - ninja
  - ccache
  - mold
  - openmpi >=5,<6
  - ucx <1.22 # 1.22 spins for 0.4 s in every process that loads libmpi
  - libboost-devel >=1.84
  - libboost-mpi
  - hdf5 * mpi_openmpi_*
  - libarrow >=24
  - libarrow-compute
  - libparquet
  - libthrift
  - zlib
  - isa-l
  - libdeflate
  - zstd
  - lz4-c
  - snappy
  - bzip2
  - xz
  - libhwy >=1.2
  - simdjson
  - fast_float
  - fmt >=11
  - re2
  - xxhash
  - gtest
  - gmock
  - rapidcheck
  - clang-tools 22.* # Pinned, since each version formats a little differently
  - clang-22 # Has the headers that clang-tidy needs
  - shellcheck
