#!/usr/bin/env bash
# Gradescope runs this once, from /autograder/source, to build the image.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)

if ! python3 -c 'import ensurepip' 2>/dev/null; then
    apt-get update
    apt-get install --yes python3 python3-venv libseccomp2
fi
python3 -m venv "$source/../venv"
"$source/../venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --requirement "$source/requirements.txt" --constraint "$source/requirements.lock"
