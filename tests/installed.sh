#!/usr/bin/env bash
# Installs npusim in a scratch folder and uses only that copy: the library's example, the man page, and each example
# in --help, the README and the manual. `make test-docs` calls it.
set -euo pipefail
first_release=$(realpath "$(dirname "$0")/compiler/api/0.1.0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
${MAKE:-make} -s install BUILD="${BUILD:-build}" DESTDIR="$work/stage" PREFIX="$work/prefix"
mv "$work/stage$work/prefix" "$work/prefix"
prefix=$work/prefix manual=$work/prefix/share/doc/npusim
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig SDL_VIDEODRIVER=dummy
passed=0 failed=0

# check STATUS LINE: an example may lack a file that stands for the reader's own, but all else in it must work.
check() {
    local status=0
    timeout 120 bash -o pipefail -c "$2" </dev/null >"$work/log" 2>&1 || status=$?
    if [[ $status == "$1" ]] || grep -qE '^npusim: error: [^/ ]+: .*No such file' "$work/log"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED with status $status: $2"
        tail -n 5 "$work/log"
    fi
}

# A folder as the examples expect it. npusim goes by a file's contents, so a JSON network can be model.tflite.
enter_new_folder() {
    cd "$(mktemp -d "$work/folder.XXXX")"
    ln -s "$prefix/share/npusim/models" "$manual/docs" .
    ln -s "$prefix/bin" build
    cp models/kws.json model.tflite
    npusim compile model.tflite --output-dir . >/dev/null
}

# Runs the lines of standard input that call npusim. One that ends in "# exits with N" must do that. Those that need a
# variable or a person at the window are left out, and long fuzzing runs are cut short.
check_examples() {
    enter_new_folder
    sed -e ':join' -e '/\\$/{N;s/\\\n//;b join' -e '}' | sed -nE 's/^ *(\$ )?((build\/)?npusim [a-z]+( .*)?)$/\2/p' |
        { grep -vE '\$[A-Z{]|\b(FILE|MODEL)\b' || true; } | awk '$2 != "view" || /--screenshot/' |
        sed -E '/npusim fuzz/s/ *(#.*)?$/ --count 20/' >"$work/lines"
    while read -r line; do
        [[ $line =~ \#\ exits\ with\ ([0-9]) ]] && status=${BASH_REMATCH[1]} || status=0
        check "$status" "$line"
    done <"$work/lines"
}

code_blocks() {
    awk '/^```/ { fenced = !fenced; next } fenced || /^    /' "$1"
}

# It needs no file of the reader's, so every command must succeed, and each line that it quotes must be printed.
check_walkthrough() {
    enter_new_folder
    awk '/^```/ { kind = substr($0, 4); next } kind { print >("walkthrough." kind) }' "$1"
    check 0 'bash -e walkthrough.sh >printed 2>&1 || { tail -n 5 printed | sed "s/^/> /"; false; }'
    check 1 'grep -vxFf printed walkthrough.text'
}

enter_new_folder
# shellcheck disable=SC2016 # the checks' own shell expands these
{
    export STRICT='-Wall -Wextra -Werror docs/examples/count_cycles.c -o example'
    check 0 'cc -std=c99 -pedantic $STRICT $(pkg-config --cflags --libs npusim) && ./example model.tflite | grep cycles'
    # As a program that was built with the first release's header.
    check 0 "cc -I'$first_release' "'$STRICT $(pkg-config --libs npusim) && ./example model.tflite | grep cycles'
    check 0 'c++ -x c++ $STRICT $(pkg-config --cflags --libs npusim) && ./example model.tflite | grep cycles'
    check 0 'cc $STRICT $(pkg-config --static --cflags --libs npusim | sed s/-lnpusim/-l:libnpusim.a/) &&
             ./example model.tflite | grep cycles'
    check 1 'nm -gj --defined-only "$PKG_CONFIG_PATH"/../libnpusim.{a,so} | grep -vE "^npusim_|^$|:$"'
}
check 0 "'$prefix/libexec/npusim/vela' model.tflite && test -s output/model_vela.tflite"
check 0 "groff -man -ww -z '$prefix/share/man/man1/npusim.1' 2>&1 | (! grep .)"
check 0 "shellcheck '$prefix/share/bash-completion/completions/npusim'"

for command in $(npusim --help | awk '/^  [a-z]/ { print $1 }'); do
    check_examples < <(npusim "$command" --help)
done
for page in "$manual/README.md" "$manual"/docs/*.md "$manual"/docs/*/*.md; do
    [[ $page == */walkthrough.md ]] || check_examples < <(code_blocks "$page")
done
check_walkthrough "$manual/docs/use/walkthrough.md"
echo "installed: $passed passed, $failed failed"
((failed == 0))
