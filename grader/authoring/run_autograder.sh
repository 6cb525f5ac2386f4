#!/usr/bin/env bash
# Gradescope copies this to /autograder, and runs it for each submission.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")

# The worker gives up root, so this keeps it from the suites and the seed even with no Landlock.
mkdir -p "$root/results"
chmod go-rwx "$root/source" "$root/results"
rm -f "$root/results/results.json"
cd "$root/source"
exec "$root/venv/bin/python" -m grader.authoring.autograder "$root"
