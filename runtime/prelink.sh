#!/bin/sh
# Usage: prelink.sh ARCHIVE OUTPUT
#
# Turns the runtime's static library into one object in which only Culprit's own symbols are global.
# Linked as it is, a Rust library would supply its own fmod and sqrt ahead of the C library's.
set -eu

archive=$1
output=$2

"${LD:-ld}" -r --gc-sections --undefined=__culprit_new_outcome -o "$output" "$archive"
"${OBJCOPY:-objcopy}" --strip-debug --strip-unneeded --wildcard \
    --remove-section=.llvmbc --remove-section=.llvmcmd --remove-section=.comment \
    --keep-global-symbol='__culprit_*' --keep-global-symbol='culprit_*' \
    --keep-global-symbol='__wrap_*' --keep-global-symbol=__ubsan_on_report \
    --keep-global-symbol=__sanitizer_on_print \
    "$output"
