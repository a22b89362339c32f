#!/usr/bin/env bash
# Runs the Slicer modules in Slicer's own logic, and the plugin in napari on a virtual screen. The hosts take 2 GB in
# build/hosts/. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tools/environment.sh
source tools/environment.sh

root=$PWD
folder=$root/build/hosts
python=$folder/venv/bin/python

cached() {
  sed -n "s/^$1:[A-Z]*=//p" build/CMakeCache.txt
}

build_fronts() {
  [[ -f build/build.ninja ]] || tools/dev build cudaseg
  "$(cached CMAKE_COMMAND)" --build build --target cudaseg cudaseg_slicer_modules cudaseg_python
}

# The environment has the Python that the package was built for, and the napari extra as pyproject.toml lists it.
install_hosts() {
  local packages
  mapfile -t packages <tools/release/hosts-debian-packages.txt
  install_system_packages "${packages[@]}"
  [[ -x $python ]] || "$(cached _Python_EXECUTABLE)" -m venv "$folder/venv"
  "$python" - >"$folder/napari-requirements.txt" <<'PYTHON'
import pathlib, tomllib
project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
print(*project["dependencies"], *project["optional-dependencies"]["napari"], sep="\n")
PYTHON
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile \
    --requirement tools/release/hosts-requirements.txt --requirement "$folder/napari-requirements.txt"
}

# napari finds a plugin by its entry point. This writes the metadata that a wheel would have, without building one.
write_metadata() {
  rm -rf "$folder/metadata"
  "$python" -c 'import sys, scikit_build_core.build as b; b.prepare_metadata_for_build_wheel(sys.argv[1])' \
    "$folder/metadata" >/dev/null
}

unset PYTHONPATH
build_fronts
install_hosts
write_metadata

export CUDASEG_BIN=$root/build/bin PYTHONPATH=$root/build/python:$folder/metadata:$root/test/apps
export XDG_CONFIG_HOME=$folder/config XDG_CACHE_HOME=$folder/cache # The user's own settings of napari stay as they are.
export PYTHONPYCACHEPREFIX=$folder/bytecode QT_QPA_PLATFORM=xcb
status=0
# Each host has a process of its own, because each brings its own copies of common libraries.
for host in slicer napari; do
  xvfb-run --auto-servernum --server-args '-screen 0 1400x900x24' "$python" -m pytest -q -rs -p no:cacheprovider \
    --basetemp "$folder/$host" "test/hosts/test_in_$host.py" "$@" || status=$?
done
exit "$status"
