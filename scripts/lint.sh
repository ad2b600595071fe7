#!/usr/bin/env bash
# `lint.sh lint` checks every source; `lint.sh format` rewrites them. Run through ./dev.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() {
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    [[ ! -e $file ]] || echo "$file"
  done
}

# Runs clang-tidy on one file unless the same text, headers and checks have passed before.
tidy() {
  local file=$1 headers key
  headers=$(ninja -C build/release -t deps | awk -v file="/$file" -v root="$PWD/" '
    /^[^ ]/ { wanted = 0; first = 1; next }
    first { wanted = substr($1, length($1) - length(file) + 1) == file; first = 0 }
    wanted { sub(root, ""); sub(/^ *(\.\.\/)*/, ""); if (/^(src|include|apps|tests)\//) print }')
  # shellcheck disable=SC2086 # one word per header
  key=$({ clang-tidy --version | grep version; cat .clang-tidy environment.yml "$file" $headers; } | sha256sum)
  [[ -e $TIDY_CACHE/${key:0:64} ]] && return
  echo "clang-tidy $file"
  # GCC reports what is deprecated; Clang would report RapidCheck's own uses too.
  clang-tidy --quiet -p build/release --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-Wno-deprecated-declarations --extra-arg="--config=$CLANG_CONFIG" "$file" \
    2> >(grep -v 'warnings generated' >&2) && touch "$TIDY_CACHE/${key:0:64}"
}

# Compiles each of GCC's precompiled headers for Clang too, which finds the .pch beside the header.
precompile() {
  local header=build/release/$1
  [[ ! $header.pch -nt $header.gch ]] || return 0
  ninja -C build/release -t commands -s "$1.gch" | sed 's/.*g++ //; s/ -x c++-header.*//' |
    xargs clang-22 --config="$CLANG_CONFIG" -w -fpch-instantiate-templates \
      -x c++-header "$header" -o "$header.pch"
}

if [[ $1 == format ]]; then
  sources '*.cc' '*.h' | xargs clang-format -i
  "$PEERS/bin/ruff" format --quiet
  exit
fi

sources '*.cc' '*.h' | xargs clang-format --dry-run --Werror
sources '*.sh' '*.sbatch' dev .ci/run | xargs shellcheck --external-sources
"$PEERS/bin/ruff" format --quiet --check
"$PEERS/bin/ruff" check --quiet
"$PEERS/bin/mypy"

export CLANG_CONFIG=$PWD/build/release/clang.cfg
cat >"$CLANG_CONFIG" <<END
-isystem "$CMAKE_PREFIX_PATH/include"
"--gcc-install-dir=$(dirname "$("$CXX" -print-libgcc-file-name)")"
"--sysroot=$("$CXX" -print-sysroot)"
END
find build/release -name cmake_pch.hxx -printf '%P\n' | while read -r header; do precompile "$header"; done

export TIDY_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/riffle/clang-tidy
mkdir -p "$TIDY_CACHE"
export -f tidy
# shellcheck disable=SC2016 # the inner shell expands it
sources '*.cc' | xargs -P "$(nproc)" -n 1 bash -c 'tidy "$1"' _
