#!/usr/bin/env bash
# Runs the Python that install.sh set up. For example: tests/windows/python.sh -m grader check 3
set -euo pipefail
source "$(dirname "$0")/settings.sh"
windows "$python" "$@"
