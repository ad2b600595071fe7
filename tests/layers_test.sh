#!/usr/bin/env bash
# Each folder of src/ may include only the folders that src/CMakeLists.txt declares before it.
set -euo pipefail
cd "$1"
mapfile -t layers < <(sed -n 's/^riffle_layer(\([a-z]*\).*/\1/p' src/CMakeLists.txt)
status=0

# forbid PATTERN REASON PATH...
forbid() {
  if grep -rnE "^#include $1" "${@:3}"; then
    echo "^ $2"
    status=1
  fi
}

for folder in src/*/; do
  [[ " ${layers[*]} " == *" $(basename "$folder") "* ]] || { echo "$folder is not a layer" && status=1; }
done
for index in "${!layers[@]}"; do
  layer=${layers[index]}
  for above in "${layers[@]:index+1}"; do
    forbid "\"$above/" "$layer must not include $above" "src/$layer"
  done
  forbid "\"$layer/" "public headers must not include src/" include
  [[ $layer == comm ]] || forbid '(<mpi\.h>|<boost/mpi|"comm/mpi_world)' "only comm may use MPI" "src/$layer"
done
forbid '"columns/' "comm moves bytes and knows no tables" src/comm
exit $status
