#!/usr/bin/env bash
# `fuzz.sh NAME [OPTION]...` runs tests/fuzz/NAME_fuzzer.cc under libFuzzer, AddressSanitizer and
# UBSan, for ten minutes unless an option says otherwise. Run through ./dev.
set -euo pipefail
cd "$(dirname "$0")/.."

name=${1:?usage: ./dev fuzz NAME [OPTION]...}
libraries=$CMAKE_PREFIX_PATH/lib
flags="--gcc-install-dir=$(dirname "$("$CXX" -print-libgcc-file-name)") --sysroot=$("$CXX" -print-sysroot)"
[[ -e build/fuzz/build.ninja ]] ||
  CC=clang-22 CXX=clang++-22 cmake -B build/fuzz -G Ninja -DCCACHE=OFF -DCMAKE_C_FLAGS="$flags" \
    -DCMAKE_CXX_FLAGS="$flags -gline-tables-only" -DRIFFLE_SANITIZE=address,undefined,fuzzer-no-link \
    -DCMAKE_EXE_LINKER_FLAGS="-L$libraries -Wl,-rpath,$libraries -liconv"
cmake --build build/fuzz --parallel "$(nproc)" --target "${name}_fuzzer"
"$PEERS/bin/python" tests/fuzz/seeds.py build/fuzz/corpus

# Damaged input may ask for any amount of memory, and be refused.
export ASAN_OPTIONS=allocator_may_return_null=1 UCX_MEM_EVENTS=no UCX_ERROR_SIGNALS=
mkdir -p "build/fuzz/corpus/$name"
exec "build/fuzz/bin/${name}_fuzzer" -max_total_time=600 -max_len=4096 -timeout=30 \
  -artifact_prefix="build/fuzz/$name-" "${@:2}" "build/fuzz/corpus/$name"
