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

# A line for each pair of folders of which the first includes the second. Both paths are cut where they part, so that
# a folder answers for all that lies below it. Its own files, beside its subfolders, are written "folder/.".
folder_edges() {
    grep -rHoP --include='*.[ch]' --include='*.inc' '^#include "\K[^"]+/[^"]+' common sim compiler viz | awk -F: '{
        from[split($1, from, "/")] = "."
        to[split($2, to, "/")] = "."
        shared = ""
        for (i = 1; from[i] == to[i] && from[i] != "."; i++)
            shared = shared from[i] "/"
        if (from[i] != to[i])
            print shared from[i], shared to[i]
    }' | sort -u
}

if ! folder_edges | tsort >/dev/null; then
    echo "error: those folders include each other"
    status=1
fi

# A line for each type name that two files define. The kernels for each instruction set give the same few names to
# their own vectors on purpose, since they share the code in *.inc.
repeated_types() {
    grep -rHoP --include='*.[ch]' --include='*.inc' \
        '^(\} |typedef [^(]*[ *])\K\w+(?=(\[\w+\])?;)|^typedef [^({]*[ *](\(\*)?\K\w+(?=\)?\()' common sim compiler viz |
        sed -E 's,^(sim/datapath/kernels/)(avx[0-9]+\.c|neon\.h),\1*,' | sort -u |
        awk -F: '{ files[$2] = files[$2] " " $1; count[$2]++ }
            END { for (name in count) if (count[name] > 1) print name ":" files[name] }' | sort
}

if repeated_types | grep .; then
    echo "error: those type names are defined twice; give each a name that says what it is"
    status=1
fi

may_include common 'models/'
may_include sim 'common/'
may_include compiler 'common/|sim/'

may_include common/base 'models/'
may_include common/graph 'common/base/'
may_include common/formats 'common/(base|graph)/'
may_include common/generate 'common/(base|graph|formats)/'
may_include common/target 'common/(base|formats)/|models/'
may_include common/isa 'common/(base|target)/'

# The reference knows nothing of the NPU, and values and time know nothing of each other.
may_include common/ref 'common/(base|graph|formats)/'
may_include sim/datapath 'common/(base|isa|target)/'
may_include sim/timing 'common/(base|isa|target)/'

may_include compiler/emit 'common/|compiler/ir/'
may_include compiler/cost 'common/|sim/timing/|compiler/ir/'
may_include compiler/link 'common/|compiler/(ir|cost|emit)/'
may_include compiler/schedule 'common/|sim/timing/|compiler/(ir|cost|emit)/'
may_include compiler/ir 'common/(base|isa|target)/|common/graph/tensor.h'
may_include compiler/legalise 'common/(base|isa|target)/|compiler/(ir|cost)/'
may_include compiler/passes 'common/(base|isa|target)/|compiler/(ir|legalise)/'
may_include compiler/import 'common/|compiler/(ir|legalise)/'

forbid '^#include "compiler/api/handles.h' 'handles.h is private; use details.h' viz tests

# The command loads, compiles, simulates, checks and verifies only through compiler/api. Of the rest of the compiler it
# may read the tables of switches, operators and counters, and print a program.
front_doors='viz/selftest viz/cli viz/request viz/export viz/sweep viz/vela'
# shellcheck disable=SC2086 # the list is to be split
{
    forbid '^#include "(compiler/(?!api/|report/|ir/(switches|program)\.h|.*/lowerings\.h)|sim/(?!analysis/|timing/timing\.h)|common/ref/.*interpreter)' \
        'the command must use the library, through compiler/api' $front_doors
    forbid '\b(load_(file|bytes|model)|image_(load|from_model)|compile|(simulator|interpreter|stream_runner)_\w+|timing_(create|start|run|cycles)|(check|guard)_(stream|image|model|calls)\w*|verify_(compil\w+|each_pass)|profile_create|fuzz_case)\(' \
        'the command must use the library, through compiler/api' $front_doors
}
may_include viz/request 'common/|sim/|compiler/|viz/report/'
for folder in viz/export viz/vela; do
    may_include $folder 'common/|sim/|compiler/|viz/(report|request)/'
done
# The board is a front door of its own, beside the library's device.
may_include viz/board 'common/|sim/board/|compiler/api/|viz/(report|request)/'
may_include viz/report 'common/|sim/|compiler/'
# The viewer's folders have the library, and no command line. viz/viewer/command_line.c gives them one.
for folder in drawing stepping state panes script; do
    may_include viz/viewer/$folder 'common/|compiler/api/|viz/(report|viewer)/'
done
forbid '\b(simulator|interpreter|verify)_\w+\(|\btiming_(start|run)\(|->(simulator|reference)\b' \
    'the viewer simulates and verifies only through compiler/api/recording.h' viz/viewer
forbid '^#include "viz/viewer/' 'the command must build without the viewer' viz/cli

forbid '^(?:(?!//|").)*\b(stdout|stderr|(printf|puts|putchar|perror|_?exit|getenv)\()' \
    'the library must not print, exit or read the environment' common sim compiler

forbid '(?<![.>])\b(malloc|calloc|aligned_alloc|open_memstream|abort|cJSON_Delete(?=\((root|file)))\(' \
    'running out of memory must be an error: use an arena, heap.h, memory_stream.h or json_free' \
    --exclude=heap.c --exclude=memory_stream.c --exclude=json.c common sim compiler

forbid '\(constructor\)' 'a table that is filled at load time needs AT_LOAD' common sim compiler

exit $status
