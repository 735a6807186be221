#!/bin/sh
# Usage: marking.sh [CULPRIT]
#
# Measures the cost of marking one request, in programs of several sizes. Each mark scans all of a
# program's counters, so the size comes from conditions that are linked in and never run.
set -eu

culprit=${1:-culprit}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

printf 'profile\tconditions\tkept (us)\tsampled (us)\n'
for conditions in 1000 10000; do
    seq "$conditions" | sed 's/.*/int idle&(int n) { return n \& 1 ? 2 : 3; }/' >"$work/idle.c"
    for profile in light full; do
        CULPRIT_PROFILE=$profile "$culprit" cc -O1 -c "$work/idle.c" -o "$work/idle.o"
        CULPRIT_PROFILE=$profile "$culprit" cc -O2 "$(dirname "$0")/marking.c" "$work/idle.o" \
            -o "$work/marking"
        printf '%s\t%s\t' "$profile" "$conditions"
        CULPRIT_STORE=$work/store "$work/marking"
    done
done
