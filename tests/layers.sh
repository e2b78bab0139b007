#!/bin/sh
# Checks which folder may include which, and that the library neither prints nor exits. `make lint` calls it.
status=0

# forbid PATTERN WHY FOLDER...
forbid() {
    pattern=$1 why=$2
    shift 2
    if grep -rnP --include='*.[ch]' --include='*.inc' "$pattern" "$@"; then
        echo "error: $why"
        status=1
    fi
}

# may_include FOLDER OTHERS: besides its own headers, those whose paths start with a match of OTHERS.
may_include() {
    forbid "^#include \"(?!$1/|$2)\w+/" "$1 may include only itself and $2" "$1"
}

may_include common 'models/'
may_include sim 'common/'
may_include compiler 'common/|sim/'

may_include common/base 'models/'
may_include common/graph 'common/base/'
may_include common/isa 'common/(base|graph)/'

# The reference knows nothing of the NPU, and values and time know nothing of each other.
may_include common/ref 'common/(base|graph)/|common/formats/flexbuffer.h'
may_include sim/datapath 'common/(base|isa)/'
may_include sim/timing 'common/(base|isa)/|common/formats/platform.h'

may_include compiler/emit 'common/|compiler/(options|program|flow).h'
may_include compiler/schedule 'common/|sim/timing/|compiler/emit/|compiler/(options|program|flow).h'
may_include compiler/passes 'common/|compiler/schedule/cost.h|compiler/(options|program|uses|flow).h'

may_include viz/report 'common/|sim/|compiler/'
forbid '^#include "viz/viewer/' 'the command must build without the viewer' viz/cli

forbid '^(?:(?!//|").)*\b(stdout|stderr|(printf|puts|putchar|perror|_?exit|getenv)\()' \
    'the library must not print, exit or read the environment' common sim compiler

forbid '\(constructor\)' 'a table that is filled at load time needs AT_LOAD' common sim compiler

exit $status
