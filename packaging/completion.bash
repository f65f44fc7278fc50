# Completion of the perigee command in bash. Every name comes from the command's own --help.
# It needs no other package; with bash-completion, a profiled command's own words complete too.

# Offers those of the arguments that begin like the caller's $word.
_perigee_offer() {
    local choice
    for choice; do
        [[ $choice == "$word"* ]] && COMPREPLY+=("$choice")
    done
    compopt +o default 2>/dev/null
}

# Offers the choices of "a|b|c". For a path it leaves bash to offer files, and for a number nothing.
_perigee_offer_value() {
    local choices
    if [[ $1 == *\|* ]]; then
        IFS='|' read -ra choices <<<"$1"
        _perigee_offer "${choices[@]}"
    elif [[ ! $1 =~ FILE|PATH|DIR|FOLDER|RUN|DATABASE|\.\.\.$ ]]; then
        _perigee_offer
    fi
}

# Completes the command that begins at word $1.
_perigee_offer_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
}

# Reads a subcommand's help into the caller's $usage, $actions ("a|b|"), $needs (the value that an
# option must have) and $takes (the value that it may have after "=").
_perigee_read_help() {
    local line short long needed optional
    local option='^  ((-.), )?(--[a-z0-9-]+)(\[=([^]]*)\]| ([^ ]+))?'
    local action='^  ([a-z]+) ' list='one of (([a-z0-9_-]+, )+[a-z0-9_-]+)'
    while IFS= read -r line; do
        if [[ $line == usage:* ]]; then
            usage=${line#*"[OPTION...] "}
            [[ ${usage%% *} == *\|* ]] && actions=${usage%% *}
        elif [[ $line =~ $action ]]; then
            actions+="${BASH_REMATCH[1]}|"
        elif [[ $line =~ $option ]]; then
            short=${BASH_REMATCH[2]} long=${BASH_REMATCH[3]}
            optional=${BASH_REMATCH[5]} needed=${BASH_REMATCH[6]}
            [[ $needed && $line =~ $list ]] && needed=${BASH_REMATCH[1]//, /|}
            takes[$long]=$optional$needed needs[$long]=$needed
            [[ $short ]] && needs[$short]=$needed
        fi
    done < <("$program" help "$1" 2>/dev/null | sed -z 's/\n    */ /g') # Joins wrapped lines.
}

_perigee() {
    local program=${1/#\~\//$HOME/} word=$2 names usage='' actions='' i option='' operands=0
    local -A needs=() takes=()
    COMPREPLY=()

    if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then
        mapfile -t names < <("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
        [[ $word == -* ]] && names=(--help --version)
        _perigee_offer "${names[@]}"
        return 0
    fi

    # Bash splits words at "=" and ":". $option is the one whose value is still to come.
    _perigee_read_help "${COMP_WORDS[1]}"
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} =~ ^[=:]+$ ]]; then
            option=${COMP_WORDS[i - 1]}
        elif [[ $option ]]; then
            option=
        elif [[ ${COMP_WORDS[i]} == -- ]]; then
            [[ $usage =~ COMMAND|COMPILER ]] && _perigee_offer_program $((i + 1))
            return 0
        elif [[ ${COMP_WORDS[i]} == -* ]]; then
            option=${needs[${COMP_WORDS[i]}]:+${COMP_WORDS[i]}}
        elif [[ $usage =~ COMMAND|COMPILER ]]; then
            _perigee_offer_program $i
            return 0
        else
            operands=$((operands + 1))
        fi
    done
    [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && option=${COMP_WORDS[COMP_CWORD - 1]}

    if [[ $option ]]; then
        _perigee_offer_value "${takes[$option]:-${needs[$option]:-FILE}}"
    elif [[ $word == -* ]]; then
        _perigee_offer "${!takes[@]}"
    elif [[ $usage =~ COMMAND|COMPILER ]]; then
        _perigee_offer_program "$COMP_CWORD"
    elif [[ $operands == 0 && $actions ]]; then
        _perigee_offer_value "$actions"
    fi
    return 0
}

complete -o default -F _perigee perigee
