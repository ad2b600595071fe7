# The engines that riffle is checked and timed against, and the Python linters. `./dev` creates it.
name: riffle-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.13.*
  - pyspark >=4
  - openjdk 21.*
  - python-duckdb >=1.5
  - polars >=1.40
  - pyarrow >=20
  - h5py
  - hdf5plugin
  - pandas
  - pytables
  - anndata
  - astropy-base
  - selenium
  - pyte
  - rapidgzip
  - bzip2
  - gzip
  - lz4-c
  - lzip
  - lzop
  - xz
  - zstd
  - pytest
  - ruff
  - mypy
