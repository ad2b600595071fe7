#!/usr/bin/env bash
# Checks, outside the checkout, that each way to get riffle sorts a file under mpirun.
#
#   scripts/check-install.sh [clone] [library] [conda]     all three by default
#
# clone     a build from a git clone of the last commit
# library   tests/install/, a program that uses find_package(riffle), against that build installed
# conda     the conda package, built here and installed into a new environment
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/environment.sh
source "$ROOT/scripts/environment.sh"

WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
cd "$WORK"
git clone --quiet "file://$ROOT" clone
{ echo key && shuf -i 1-100000; } >in.csv
{ echo key && seq 100000; } >expected.csv

# expect_sorted WHAT PREFIX COMMAND...: runs COMMAND under the mpirun of PREFIX, with nothing of the
# build's in its environment.
expect_sorted() {
  rm -f out.csv
  env -i HOME="$WORK" PATH="$2/bin:/usr/bin:/bin" OMPI_ALLOW_RUN_AS_ROOT=1 \
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
    mpirun -n 2 "${@:3}"
  cmp expected.csv out.csv
  echo "ok: $1 sorts a file under mpirun"
}

build_clone() {
  RIFFLE_DEV_DIR=$DEV_DIR clone/dev build release
  use_build_environment release
}

check_clone() {
  build_clone
  expect_sorted "a build from a clone" "$CMAKE_PREFIX_PATH" \
    clone/build/release/bin/riffle sort in.csv --by key -o out.csv
}

check_library() {
  build_clone
  cmake --install clone/build/release --prefix installed
  cmake -S clone/tests/install -B program -G Ninja -Driffle_ROOT="$WORK/installed"
  cmake --build program
  expect_sorted "a program that uses find_package" "$CMAKE_PREFIX_PATH" \
    program/sort_file in.csv key out.csv
}

check_conda() {
  create_environment "$DEV_DIR/packaging" "$ROOT/packaging/conda/tools.yml"
  "$DEV_DIR/packaging/bin/rattler-build" build --recipe clone/packaging/conda \
    --variant mpi=openmpi --channel conda-forge --output-dir channel --package-format conda:3
  printf 'channels: ["file://%s", conda-forge, nodefaults]\ndependencies: [riffle]\n' \
    "$WORK/channel" >packaged.yml
  create_environment "$WORK/packaged" packaged.yml
  expect_sorted "the conda package" "$WORK/packaged" riffle sort in.csv --by key -o out.csv
}

(($#)) || set -- clone library conda
for way; do
  [[ $(type -t "check_$way") == function ]] || die "\"$way\" is none of clone, library and conda"
  ("check_$way")
done
