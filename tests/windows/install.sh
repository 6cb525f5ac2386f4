#!/usr/bin/env bash
# Installs Windows' own Python in a Wine prefix, with a virtual environment that holds this project's packages.
# Needs wine, micromamba and uv on the PATH. Run again, it only brings the packages up to date.
set -euo pipefail
source "$(dirname "$0")/settings.sh"
version=3.12

for program in wine micromamba uv; do
    command -v $program >/dev/null || { echo "$program is not installed. docs/safety.md lists what is needed." >&2; exit 2; }
done

if [ ! -e "$python" ]; then
    base=$WINEPREFIX/drive_c/Python
    mkdir -p "$WINEPREFIX"
    quietly wineboot --init
    quietly wine winecfg -v win10
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --channel conda-forge --platform win-64 \
        --prefix "$base" python=$version
    rm -rf "$base/lib" "$base/bin"  # made for Linux; Wine would take lib for Lib
    rm "$base/DLLs/_wmi.pyd"        # optional, and Wine 8 crashes on its queries
    python3 "$here/random_bytes_dll.py" "$WINEPREFIX/drive_c/windows/system32"
    windows "$base/python.exe" -m venv --without-pip 'C:\venv'
fi

packages=$WINEPREFIX/drive_c/venv/Lib/site-packages
uv pip install --quiet --python-platform windows --python-version $version --target "$packages" \
    --constraint "$project/requirements.lock" --requirements "$project/pyproject.toml" \
    --extra anthropic --extra mcp hypothesis
echo "Z:$project" >"$packages/agent-lab.pth"  # the work tree itself, so that an edit needs no new install
