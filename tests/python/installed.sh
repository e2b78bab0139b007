#!/bin/sh
# Installs the wheels of folder $1 in a new virtual environment, and tests them there. `make test-python` calls it.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work"
install() { "$work/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"; }

install "$1"/npusim-*.whl
if [ -e "$work/bin/vela" ] || "$work/bin/python" -I -c 'import ethosu' 2>/dev/null; then
    echo "error: npusim alone must not take Vela's place"
    exit 1
fi
install "$1"/ethos_u_vela-*.whl
"$work/bin/python" -I -B -m unittest discover --start-directory tests/python --pattern '*_test.py'
