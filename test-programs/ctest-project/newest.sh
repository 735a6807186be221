#!/bin/sh
# newest.sh COMPARE: prints the newest of the versions on standard input.
newest=0
while read -r version; do
    if [ "$("$1" "$version" "$newest")" = ">" ]; then
        newest=$version
    fi
done
echo "$newest"
