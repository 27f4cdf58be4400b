#!/bin/sh
# Stands in for a provider's program. It notes how it was called in the folder "$0.d", then does
# what the next file there says.
PATH=/usr/bin:/bin
dir=$0.d
if [ "$1" = --version ]; then
    cat "$dir/version"
    exit
fi
n=1
while ! mkdir "$dir/call-$n" 2>/dev/null; do n=$((n + 1)); done
call=$dir/call-$n
printf '%s\n' "$@" >"$call/args"
env >"$call/env"
find . -type f -size +0 -exec cat {} + >"$call/cwd-content"
pwd >"$call/cwd"
step=$dir/step-$n
[ -f "$step" ] || step=$dir/step-last
# shellcheck source=/dev/null
. "$step"
