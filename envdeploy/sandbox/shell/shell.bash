# What the agent's shell is taught when it starts. The agent may set any option, and hide any builtin behind a
# function or an alias, so the host calls these with a backslash and they undo what would deafen the shell.
shopt -u promptvars
unset HISTFILE MAILCHECK

# __ed_begin STATUS: arm the timeout, and put back the last command's $?.
__ed_begin() {
  builtin trap 'builtin trap - INT; builtin kill -INT $$' 63
  builtin trap -p EXIT >|/proc/1/fd/8
  [[ -s /proc/1/fd/8 ]] || builtin trap '\__ed_save' EXIT
  builtin return "$1"
}

__ed_save() {
  { builtin pwd || builtin printf '%s\n' "${PWD-}"; builtin printf '\001\n'; builtin declare -px; } >|/proc/1/fd/6 2>&-
}

# __ed_end STATUS STEP MARK
__ed_end() {
  [[ ${__ed_step-} == "$2" ]] || {
    { unset -f builtin || command unset -f builtin; } &&
      { builtin enable builtin || enable builtin; } &&
      builtin enable : declare eval kill printf pwd return set shopt source trap unset || :
    builtin trap : 63
    # After an unfinished [[, the parser refuses the next one too, until it has met another error.
    [[ $1 != 2 ]] || builtin eval ')' || builtin :
    builtin set +t
    builtin shopt -u promptvars
    builtin unset PROMPT_COMMAND TMOUT FUNCNEST || builtin :
    __ed_save || builtin :
    # A shell that has lost its input is about to end, and must not take the next command with it.
    [[ /proc/self/fd/0 -ef /proc/1/fd/9 ]] || builtin exit "$1" 2>&-
    builtin printf '\036%sD%s %s\n' "$3" "$2" "$1" >|/proc/1/fd/3 || exit 126
    __ed_step=$2
  }
}

readonly -f __ed_begin __ed_save __ed_end
