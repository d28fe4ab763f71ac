# Runs the steps beside this file in order, in one shell, as the episode did. If a step ends that shell, the next one
# gets its directory, variables, functions and aliases. Leaves what they exported in environment.sh.
# Usage: replay.bash SECONDS STRICT. SECONDS limits each step. Unless STRICT is 0, a step that worked in the episode
# must work here. STEP.pause holds the seconds for which the episode's background jobs could run before that step,
# and STEP.limit those of a step with a limit of its own.
__here=$(cd "$(dirname "$0")" && pwd)

__save() {
  local __name
  {
    printf 'cd %q\n' "$PWD"
    for __name in $(compgen -v); do
      case $__name in
        __* | BASH* | COMP_WORDBREAKS | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS | HISTCMD | LINENO) ;;
        PIPESTATUS | PPID | PWD | RANDOM | SECONDS | SHELLOPTS | SHLVL | SRANDOM | UID | _) ;;
        *) declare -p "$__name" ;;
      esac
    done
    shopt -p
    declare -f
    alias -p
    umask -p
  } >|"$__here/state" 2>/dev/null
}

__restore='unset $(compgen -e); . "$__here/state"'

# Only an interactive shell gets through most ~/.bashrc files, so one is asked what they define.
__startup='unset PWD OLDPWD SHLVL; unalias rm cp mv; { export -p; declare -f; alias -p; } >"$0"'

# --shell STATUS: the variables of a shell that ended with a failure win over those of ~/.bashrc.
if [ "$1" = --shell ]; then
  __status=$2
  set --
  eval "$__restore"
  : >|"$__here/startup"
  timeout -s KILL 10 "$BASH" -ic "$__startup" "$__here/startup" 60<&- 61>&- &>/dev/null
  . "$__here/startup" 2>/dev/null
  ((__status == 0)) || . "$__here/state"
  trap __save EXIT
  while IFS= read -r __step <&60 && [[ $__step ]]; do
    . "$__step" 60<&- 61>&-
    __status=$?
    set +eu
    __save
    echo $__status >&61
  done
  exit
fi

# Sets __group to each process's group, by id, and __ticks to the CPU time of those that the steps have left running.
__survey() {
  local folder line
  __group=() __ticks=
  for folder in /proc/[0-9]*; do
    line=
    IFS= read -r -d '' line 2>/dev/null <"$folder/stat"
    set -- ${line##*) }
    [[ $line && $1 != Z ]] || continue
    __group[${folder#/proc/}]=$3
    [[ ${__outside[${folder#/proc/}]} || $folder == "/proc/$__shell" ]] || ((__ticks += ${12} + ${13} + ${14} + ${15}))
  done
  return 0 # Not the status of the last sum, which is 1 for jobs that have used no time yet.
}

# __let_jobs_run SECONDS MOST: while there are jobs, for that long, and then up to MOST for as long as they compute.
__let_jobs_run() {
  local start=$SECONDS last
  while __survey && [[ $__ticks ]]; do
    ((SECONDS - start < $1)) || { ((SECONDS - start < $2)) && [[ $__ticks != "$last" ]]; } || break
    last=$__ticks
    sleep 1
  done
}

# __run STEP SECONDS returns the step's status. At the time limit, the shell and what that step started are killed.
__run() {
  local start=$SECONDS status pid earlier=()
  if [[ -z $__shell ]]; then
    set -m
    "$BASH" "$0" --shell "$__last" </dev/null &
    __shell=$!
    set +m
  fi
  for pid in "${!__group[@]}"; do earlier[pid]=1; done
  printf '%s\n' "$1" >&60
  # A read that times out can lose what it has taken, so nothing is read before it is there.
  until read -r -t 0 <&61 && read -r status <&61; do
    if ((SECONDS - start > $2)); then
      kill -KILL "$__shell"
      __survey
      for pid in "${!__group[@]}"; do [[ ${earlier[pid]} || ${__group[pid]} != "$__shell" ]] || kill -KILL "$pid"; done
      sleep 0.1
      read -r -t 0 <&61 && read -r status <&61 # It may just have finished.
      read -r -t 0 <&60 && read -r _ <&60      # Or not have begun, and the next shell must not take it up.
      __shell=
      return 124
    fi
    kill -0 "$__shell" 2>/dev/null || { wait "$__shell"; status=$? __shell=; break; }
    sleep 0.02
  done
  return "$status"
}

__seconds=$1 __strict=$2 __shell= __last=0
. "$__here/host.sh"
declare -A __before
for __name in $(compgen -e); do __before[$__name]=${!__name}; done
shopt -s expand_aliases
__save
mkfifo "$__here/steps.pipe" "$__here/status.pipe"
exec 60<>"$__here/steps.pipe" 61<>"$__here/status.pipe"
rm "$__here/steps.pipe" "$__here/status.pipe"
__survey
for __pid in "${!__group[@]}"; do __outside[__pid]=1; done

for __step in "$__here"/steps/*.sh; do
  [ -e "$__step" ] || continue
  __let_jobs_run "$(cat "${__step%.sh}.pause" 2>/dev/null || echo 0)" 0
  echo "== step ${__step##*/}"
  __run "$__step" "$(cat "${__step%.sh}.limit" 2>/dev/null || echo "$__seconds")"
  __last=$?
  ((__last)) || continue
  echo "== exit code $__last"
  if [[ $__strict != 0 && $__step != *.failed.sh ]]; then
    echo "This step worked in the episode. Mend or delete it, or build with --build-arg STRICT=0 to go on." >&2
    echo >&60
    exit 1
  fi
done
__let_jobs_run "$(cat "$__here/steps/end.pause" 2>/dev/null || echo 0)" "$__seconds"
[[ -z $__shell ]] || { echo >&60; wait "$__shell"; }

__rm=$(command -v rm)
eval "$__restore"
for __name in $(compgen -e); do
  case $__name in PWD | OLDPWD | SHLVL | _) continue ;; esac
  [ "${__before[$__name]-unset}" = "${!__name}" ] || printf 'export %s=%q\n' "$__name" "${!__name}"
done >|"$__here/environment.sh"
"$__rm" -f "$__here/state" "$__here/startup"
