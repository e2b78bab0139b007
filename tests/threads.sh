#!/bin/sh
# Usage: threads.sh NPUSIM
# Runs each part of npusim that uses threads, on more threads than it has cores. `make test-tsan` calls it.
set -eu
npusim=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

threaded() {
    # ThreadSanitizer's memory layout clashes with the wider address randomisation of recent kernels.
    if setarch -R true 2>/dev/null; then set -- setarch -R "$npusim" "$@"; else set -- "$npusim" "$@"; fi
    "$@" --threads 4 >/dev/null
}

# A .npy file of eight samples for the keyword spotter.
{
    printf '\223NUMPY\001\000\166\000%-117s\n' "{'descr': '|i1', 'fortran_order': False, 'shape': (8, 49, 10, 1)}"
    head -c $((8 * 49 * 10)) "$npusim"
} >"$work/samples.npy"

threaded run models/kws.json --input "$work/samples.npy"
threaded compile models/resnet.json --output-dir "$work"
threaded verify models/kws.json
threaded profile docs/examples/clamp.json --each-pass
threaded sweep docs/examples/clamp.json --output-dir "$work"
threaded fuzz --count 16
echo "The threaded commands ran."
