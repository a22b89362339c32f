# shellcheck shell=bash
# Gives tools/dev its compilers, libraries and Python: from conda-forge if there is a tool for that, and otherwise from
# Debian's or Ubuntu's packages and PyPI. It is read in the checkout's root, and keeps its files in .env/.

prefix="$PWD/.env"

fail() {
  echo "tools/dev: $*" >&2
  exit 1
}

conda_tool() {
  local tool
  tool=$(type -P micromamba mamba conda | head -n 1) || true
  echo "${tool:-${MAMBA_EXE:-${CONDA_EXE:-}}}"
}

# Prints conda or system. A checkout keeps the kind that it began with, since build/ was configured for it.
environment_kind() {
  if [[ -n ${CUDASEG_ENVIRONMENT:-} ]]; then
    echo "$CUDASEG_ENVIRONMENT"
  elif [[ -f $prefix/system ]]; then
    echo system
  elif [[ -f $prefix/environment.yml || -n $(conda_tool) ]]; then
    echo conda
  else
    echo system
  fi
}

# The tests use only qubalab's GeoJSON, which needs none of the thirty packages that its image readers would bring.
install_qubalab() {
  "$prefix/bin/python" -m pip install --quiet --no-compile --no-deps 'qubalab==0.2.*'
}

complete_main_environment() {
  install_qubalab
  # The tests run GDAL's own programs. Without an activated environment, those find PROJ's database only here.
  ln -sfn ../share "$prefix/lib/share"
}

# create_environment FOLDER FILE makes a conda environment, unless the folder was made from the same file.
create_environment() {
  local tool
  ! cmp -s "$2" "$1/environment.yml" || return 0
  tool=$(conda_tool)
  [[ -n $tool ]] || fail "micromamba, mamba or conda is needed to create the environment; install one of them"
  echo "Creating the environment in $1"
  rm -rf "$1"
  "$tool" env create --yes --quiet --prefix "$1" --file "$2"
  [[ $1 != "$prefix" ]] || complete_main_environment
  cp "$2" "$1/environment.yml"
}

use_conda() {
  [[ ! -f $prefix/system ]] || fail "this checkout uses the system's packages; delete .env and build to change that"
  create_environment "$prefix" environment.yml
  export CC="$prefix/bin/gcc" CXX="$prefix/bin/g++" CMAKE_PREFIX_PATH="$prefix"
}

# install_tools FOLDER PACKAGE... puts packages of conda-forge into a folder of their own, unless that was done before.
install_tools() {
  local tool
  [[ ! -f $1/installed ]] || return 0
  tool=$(conda_tool)
  [[ -n $tool ]] || fail "micromamba, mamba or conda is needed to install ${*:2}; install one of them"
  rm -rf "$1"
  "$tool" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
  touch "$1/installed"
}

# Puts nvcc on the path, from conda-forge. clang-tidy needs cuRAND's headers to read CUDA.
install_cuda() {
  local toolkit=$PWD/build/cuda-toolkit
  install_tools "$toolkit" cuda-version=13.0 cuda-nvcc-impl cuda-cudart-static cuda-nvtx-dev libcurand-dev
  export PATH="$toolkit/bin:$PATH"
}

# Installs those of the named packages that are missing.
install_system_packages() {
  local package missing=() as_root=()
  type -P apt-get dpkg-query >/dev/null ||
    fail "without Debian's or Ubuntu's packages, micromamba, mamba or conda is needed; install one of them"
  for package in "$@"; do
    # shellcheck disable=SC2016 # The field is dpkg's.
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if [[ $(id -u) != 0 ]]; then
    as_root=(sudo -n)
    sudo -n true 2>/dev/null || fail "some packages are missing. Install them, and try again:
  sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}"
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

use_system() {
  [[ ! -f $prefix/environment.yml ]] || fail "this checkout uses conda's packages; delete .env and build to change that"
  local packages
  mapfile -t packages <tools/debian-packages.txt
  install_system_packages "${packages[@]}"
  if ! cmp -s tools/requirements.txt "$prefix/requirements.txt"; then
    /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      fail "this system's packages are older than Debian 12's; install micromamba, mamba or conda"
    echo "Installing Python's packages in $prefix"
    /usr/bin/python3 -m venv "$prefix"
    touch "$prefix/system"
    "$prefix/bin/python" -m pip install --quiet --no-compile --requirement tools/requirements.txt
    install_qubalab
    cp tools/requirements.txt "$prefix/requirements.txt"
  fi
  export VIRTUAL_ENV="$prefix"
}

use_environment() {
  case $(environment_kind) in
    conda) use_conda ;;
    system) use_system ;;
    *) fail "CUDASEG_ENVIRONMENT is conda or system, not '$CUDASEG_ENVIRONMENT'" ;;
  esac
  export PATH="$prefix/bin:$PATH" CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
}

# A T1 template of the head: MNI ICBM152, which nilearn ships, or Colin 27 from MRIcron.
head_scan() {
  local found=("$prefix"/lib/python3.12/site-packages/nilearn/datasets/data/mni_icbm152_t1_*.nii.gz)
  [[ $(environment_kind) == conda ]] || found=(/usr/share/mricron/templates/ch2.nii.gz)
  [[ -f ${found[0]} ]] || fail "the head scan ${found[0]} is missing; install its package again"
  echo "${found[0]}"
}
