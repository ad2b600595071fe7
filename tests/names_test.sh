#!/usr/bin/env bash
# Fails if two types have the same name in one namespace. The linker would then silently use one's
# templates, such as its std::vector, for both.
set -euo pipefail
cd "$1"

# shellcheck disable=SC2016 # awk's own variables
find src include apps/riffle \( -name '*.h' -o -name '*.cc' \) -print0 | xargs -0 awk '
  FNR == 1 { depth = 0 }
  /^namespace .*\{$/ { spaces[++depth] = $2 == "{" ? FILENAME : $2 }
  /^\}  \/\/ namespace/ { --depth }
  # Specialisations have arguments after their name.
  /^(struct|class|enum|union) .*\{/ && !/^[^:{]*</ {
    sub(/^(struct|class|enum class|enum|union) (RIFFLE_API )?/, "")
    name = ""
    for (i = 1; i <= depth; ++i) name = name spaces[i] "::"
    name = name $1
    if (name in places) { print name " is in both " places[name] " and " FILENAME; failed = 1 }
    places[name] = FILENAME
  }
  END { exit failed }'
