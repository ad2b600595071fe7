# shellcheck shell=bash
# Creates and activates the conda environments. Sourced by ./dev, which sets ROOT.
# Writes nothing to standard output, so that `./dev exec` stays clean.

DEV_DIR=${RIFFLE_DEV_DIR:-$ROOT/.dev}
PEERS=$DEV_DIR/peers

die() {
  echo "error: $*" >&2
  exit 2
}

# Fetches micromamba into $1, checked against the checksum that its makers publish beside it.
download_micromamba() {
  local releases=${RIFFLE_MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/latest/download}
  local url expected actual
  case $(uname -sm) in
    "Linux x86_64") url=$releases/micromamba-linux-64 ;;
    "Linux aarch64" | "Linux ppc64le") url=$releases/micromamba-linux-$(uname -m) ;;
    *) die "riffle runs on Linux; this is $(uname -sm)" ;;
  esac
  echo "Downloading $url" >&2
  mkdir -p "$(dirname "$1")"
  expected=$(curl -fsSL "$url.sha256") || die "could not download $url.sha256; install micromamba, mamba or conda"
  curl -fsSL -o "$1.part" "$url" || die "could not download $url; install micromamba, mamba or conda"
  actual=$(sha256sum <"$1.part")
  if [[ ${actual:0:64} != "${expected:0:64}" ]]; then
    rm -f "$1.part"
    die "the checksum of $url does not match the published one"
  fi
  chmod +x "$1.part"
  mv "$1.part" "$1"
}

# create_environment PREFIX FILE: does nothing if PREFIX was made from FILE as it is now.
create_environment() {
  local prefix=$1 file=$2 tool
  cmp -s "$file" "$prefix/.created-from" && return
  if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
    tool=$DEV_DIR/bin/micromamba
    [[ -x $tool ]] || download_micromamba "$tool"
  fi
  echo "Creating $prefix from ${file#"$ROOT"/}" >&2
  rm -rf "$prefix"
  if [[ $tool == */micromamba ]]; then
    "$tool" create --yes --quiet --prefix "$prefix" --file "$file" >&2 </dev/null
  else
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$tool" env create --quiet --prefix "$prefix" --file "$file" >&2 </dev/null
  fi
  cp "$file" "$prefix/.created-from"
}

# use_build_environment PRESET
use_build_environment() {
  local prefix=$DEV_DIR/env file=$ROOT/environment.yml
  if [[ $1 == mpich ]]; then
    prefix=$DEV_DIR/mpich file=$DEV_DIR/mpich.yml
    mkdir -p "$DEV_DIR"
    sed 's/- openmpi.*/- mpich/; s/mpi_openmpi/mpi_mpich/' "$ROOT/environment.yml" >"$file"
  fi
  create_environment "$prefix" "$file"
  export PATH=$ROOT/build/release/bin:$prefix/bin:$PATH
  export CMAKE_PREFIX_PATH=$prefix CC=$prefix/bin/gcc CXX=$prefix/bin/g++
  export CCACHE_BASEDIR=$ROOT CCACHE_NOHASHDIR=1 CCACHE_COMPILERCHECK=content
  # Let mpirun start as root and with more ranks than cores.
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  export PRTE_MCA_rmaps_default_mapping_policy=${PRTE_MCA_rmaps_default_mapping_policy:-:oversubscribe}
}

use_peer_environment() {
  create_environment "$PEERS" "$ROOT/tests/peers.yml"
  export JAVA_HOME=$PEERS/lib/jvm
}
