#!/bin/sh
# describe.sh networks|source-maps|platforms FOLDER
#
# Prints what the npusim on the PATH makes of the files that a release stored in FOLDER. FOLDER/TOPIC.txt is what that
# release printed. It writes into the current folder.
set -eu
topic=$1 folder=$2

# Real values, so that the quantisation counts too.
networks() {
    for list in "$folder"/networks-*.jsonl; do
        line=0
        while read -r network; do
            line=$((line + 1))
            printf '%s\n' "$network" >network.json
            rm -rf out
            npusim ref network.json --dequantise --output-dir out >/dev/null
            echo "${list##*/}:$line $(cat out/output_*.npy | cksum)"
        done <"$list"
    done
}

# Each operator's heading, and the word of its first operation.
source_maps() {
    for file in "$folder"/*.tflite "$folder"/*.npz; do
        echo "${file##*/}"
        npusim disasm "$file" --operations >listing.txt
        awk 'heading { print $1, heading; heading = "" } /^operator / { heading = $0 }' listing.txt
    done
}

# platform FILE MODEL
platform() {
    echo "$1 $2"
    npusim run "$folder/$2" --platform "$folder/$1" --timing-only --json report.json >/dev/null
    grep -oE '"(npu|platform|clock_mhz|axi[01]_(rd|wr)_beats)":[^,]*' report.json | tr -d ' \t' | LC_ALL=C sort
}

case $topic in
networks) networks ;;
source-maps) source_maps ;;
platforms)
    platform board.json convolutions.ethos-u55-128.tflite
    platform products.json convolutions.ethos-u55-128.tflite
    platform products.json staged.ethos-u65-512.tflite
    ;;
*) exit 2 ;;
esac
