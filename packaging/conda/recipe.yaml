# rattler-build build --recipe packaging/conda --variant mpi=openmpi
package:
  name: riffle
  version: 0.1.0

source:
  path: ../..

build:
  string: mpi_${{ mpi }}_h${{ hash }}_0
  script:
    - cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" -DRIFFLE_TESTS=OFF
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=4.4
    - ninja
  host:
    - ${{ mpi }}
    - ucx <1.22
    - libboost-devel >=1.86
    - libboost-mpi
    - hdf5 * mpi_${{ mpi }}_*
    - libarrow >=25
    - libparquet
    - libthrift
    - orc
    - zlib
    - isa-l
    - libdeflate
    - zstd
    - lz4-c
    - snappy
    - bzip2
    - xz
    - lzo
    - blosc
    - liblzf
    - libiconv
    - libhwy >=1.4
    - simdjson
    - fast_float
    - fmt >=12
    - re2
    - pcre2 >=10.43
    - xxhash
    - libutf8proc
    - openssl
    - libedit
  run:
    - ucx <1.22 # 1.22 spins for 0.4 s in every process that loads libmpi
    - libboost-headers # For typed rows
    - ${{ pin_compatible('libboost-mpi', upper_bound='x.x') }}
    - tzdata

tests:
  - script:
      - riffle --version | grep -F "$PKG_VERSION"
      - test "$(riffle sql -e 'SELECT sum(id) AS n FROM range(5)' | tail -n 1)" = 10
  - package_contents:
      bin: [riffle]
      lib: [riffle]
      include: [riffle/riffle.h]

about:
  summary: Spark's batch work (sort, join, repartition, split, SQL) as one C++ program on MPI
