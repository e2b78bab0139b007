#!/bin/sh
# Prints the milliseconds of processor time that an untouched window takes in one second. It needs an X display.
set -e
SDL_VIDEODRIVER=x11 "$1" view models/kws.json &
viewer=$!
trap 'kill $viewer' EXIT

nanoseconds() {
    awk '{ sum += $1 } END { printf "%.0f\n", sum }' /proc/"$viewer"/task/*/schedstat
}

sleep 3
before=$(nanoseconds)
sleep 1
after=$(nanoseconds)
awk "BEGIN { print \"idle\", ($after - $before) / 1e6 }"
