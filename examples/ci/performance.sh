#!/bin/sh
# The steps of performance.yml. They also run by hand, or under another CI system, from the top of
# a checkout:
#
#   performance.sh build COMMAND...          build, with the revision and flags stamped in
#   performance.sh measure NAME COMMAND...   run one benchmark several times
#   performance.sh compare                   judge each against its baseline; 3 for a regression
#   performance.sh record                    store the runs, and make them the baseline
#   performance.sh publish                   bring the dashboard up to date
set -eu

: "${PERFORMANCE_HOME:?must name a directory that outlasts the checkout}"
: "${REPEATS:=5}" "${FAIL_ABOVE:=5%}" "${COMPILER:=mpicc}" "${PAGES:=500}"
export PERIGEE_DB="${PERIGEE_DB:-$PERFORMANCE_HOME/runs.db}"
runs=performance-runs

build() {
    rm -rf "$runs"
    CC="perigee cc $COMPILER" "$@"
}

measure() {
    name=${1:?measure needs a name and a command}
    shift
    rm -rf "${runs:?}/$name"
    mkdir -p "$runs/$name"
    for repeat in $(seq "$REPEATS"); do
        perigee run -o "$runs/$name/$repeat" --metadata "run.experiment=$name" -- "$@"
    done
}

summarise() {
    printf '%s\n\n' "$1"
    printf '%s\n\n' "$1" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
}

# Every benchmark is judged, whatever becomes of those before it.
compare() {
    status=0
    for benchmark in "$runs"/*; do
        name=${benchmark##*/}
        baseline=$PERFORMANCE_HOME/baseline/$name
        summarise "# $name"
        if [ -d "$baseline" ]; then
            verdict=$(perigee compare "$baseline"/* --to "$benchmark"/* \
                --fail-above "$FAIL_ABOVE" --format markdown) || status=$?
        else
            verdict="There is no baseline yet."
        fi
        summarise "$verdict"
    done
    return "$status"
}

record() {
    mkdir -p "$PERFORMANCE_HOME/baseline"
    for benchmark in "$runs"/*; do
        baseline=$PERFORMANCE_HOME/baseline/${benchmark##*/}
        perigee db add "$benchmark"/*
        rm -rf "$baseline.new"
        cp -R "$benchmark" "$baseline.new"
        rm -rf "$baseline"
        mv "$baseline.new" "$baseline"
    done
}

publish() {
    perigee dashboard --anonymise --pages "$PAGES" -o "$PERFORMANCE_HOME/site"
}

case ${1-} in
compare | record | publish)
    if [ "$1" != publish ] && [ ! -d "$runs" ]; then
        echo "$0: nothing has been measured in $PWD" >&2
        exit 1
    fi
    "$1"
    ;;
build | measure) "$@" ;;
*)
    echo "usage: $0 build COMMAND... | measure NAME COMMAND... | compare | record | publish" >&2
    exit 2
    ;;
esac
