#!/bin/sh
# The steps of performance.yml. They also run by hand, or under another CI system, from the top of
# a checkout:
#
#   performance.sh build COMMAND...          build this revision and the base, with stamps
#   performance.sh measure NAME COMMAND...   run one benchmark of both, by turns
#   performance.sh compare                   judge each against the base; 3 for a regression
#   performance.sh record                    store the runs, and make this revision the base
#   performance.sh publish                   bring the dashboard up to date
set -eu

: "${PERFORMANCE_HOME:?must name a directory that outlasts the checkout}"
: "${REPEATS:=5}" "${FAIL_ABOVE:=5%}" "${COMPILER:=mpicc}" "${PAGES:=500}"
export PERIGEE_DB="${PERIGEE_DB:-$PERFORMANCE_HOME/runs.db}"
runs=performance-runs
# The revision that was last recorded, its build, and the runs of that build in this job.
source=$PERFORMANCE_HOME/source
base=$PERFORMANCE_HOME/base
base_runs=$PERFORMANCE_HOME/base-runs

# The base comes first, so that it cannot overwrite anything that this revision's build installs.
build() {
    rm -rf "$runs" "$base" "$base_runs"
    export CC="perigee cc $COMPILER"
    if [ -d "$source" ] && ! (git clone -q "$source" "$base" && cd "$base" && "$@"); then
        echo "$0: the base does not build, so its recorded runs stand in" >&2
        rm -rf "$base"
    fi
    "$@"
}

run_as() {
    output=$1
    shift
    perigee run -o "$output" --metadata "run.experiment=$name" -- "$@"
}

# Fails unless the command ran a program of the base's own, as it would not by an absolute path.
run_base() (
    mkdir -p "$base_runs/$name" && output=$(cd "$base_runs/$name" && pwd)/$repeat &&
        cd "$base" && run_as "$output" "$@" &&
        perigee export "$output" --table metadata | grep ',executable\.path,' | grep -qF "$(pwd -P)/"
)

# The two revisions take turns, so that a machine that drifts treats them alike.
measure() {
    name=${1:?measure needs a name and a command}
    shift
    rm -rf "${runs:?}/$name" "${base_runs:?}/$name"
    mkdir -p "$runs/$name"
    has_base=$([ -d "$base" ] && echo true || echo false)
    for repeat in $(seq "$REPEATS"); do
        if $has_base && ! run_base "$@"; then
            echo "$0: the base cannot run $name, so its recorded runs stand in" >&2
            rm -rf "${base_runs:?}/$name"
            has_base=false
        fi
        run_as "$runs/$name/$repeat" "$@"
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
        baseline=$base_runs/$name
        [ -d "$baseline" ] || baseline=$PERFORMANCE_HOME/baseline/$name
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
    rm -rf "$source"
    git clone -q . "$source" || echo "$0: later jobs will compare with the recorded runs" >&2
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
