# Process 1 of every sandbox. It evaluates what the host sends, and uses builtins only: the agent may break any
# program, or use up every process slot. $mark is set before this text.
#
# Descriptors, which the agent's shell reaches through /proc/1/fd:
#   3, 4  stdout and stderr    5  the current command    6  the shell's directory and exports
#   7     /dev/null            8  the shell's whole state, before a restart    9  the shell's input
exec 3>&1 4>&2 7<>/dev/null 6<>/dev/.shell/state 8<>/dev/.shell/dump >&7 2>&7
trap : INT
set +h
shopt -s nullglob dotglob
ulimit -c 0
TMPDIR=/dev/.shell shell= state= tree= earlier=()

# A line under 4 kB enters a pipe whole, so no background job's output can split it.
say() { printf '\036%s%s\n' "$mark" "$1" >&3; }
end() { printf '\036%sE%s\n' "$mark" "$1" >&4; say "E$1"; }

# Says its input in blocks, with newlines percent-encoded. That is far quicker than line by line.
say_lines() {
  local block
  while IFS= read -r -N 1300 block || [[ $block ]]; do
    block=${block//\%/%25}
    say "B${block//$'\n'/%0A}"
    block=
  done
}

# Runs a function until it succeeds, but only for some seconds: a process can hang in the kernel for good.
insist() {
  local patience=$((SECONDS + 4))
  until "$1" || ((SECONDS >= patience)); do :; done
}

# One that is still dying would take the next command with it.
shell_is_gone() { ! kill -0 "$shell"; }

spawn() {
  [[ $shell ]] && kill -KILL "$shell" && insist shell_is_gone
  set -m # Without job control, the shell would inherit an ignored SIGINT and pass it on to every command.
  coproc agent {
    echo 1000 >/proc/self/oom_score_adj
    exec -c -a bash /proc/1/exe --norc --noprofile --noediting +H +o history -i >&7 \
      3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- 20>&- 22>&- 23>&-
  }
  shell=$! state=
  set +m
  exec 9>&"${agent[1]}"
}

# run COMMAND LINE
run() {
  kill -0 "$shell" || { say "X$step unstarted"; return; }
  earlier=(/proc/[0-9]*)
  if exec 5<<<"$1"; then printf '%s\n' "$2" >&9; else say "X$step 126"; fi
}

# Says so if the shell has ended, or waits for its next command. Unless it has reported first, it never will.
probe() {
  local waiting=
  kill -0 "$shell" || { wait "$shell"; say "X$step $?"; return; }
  [[ /proc/$shell/fd/0 -ef /proc/1/fd/9 ]] && read -r waiting <"/proc/$shell/wchan"
  [[ $waiting == *pipe_read && /proc/$shell/fd/0 -ef /proc/1/fd/9 ]] && say "X$step 126"
}

# say_load WORD: how many of our threads want a core, how many of the whole machine's do, our CPU time in ticks, and
# how many of our threads wait for a disk.
say_load() {
  local word=$1 folder task line ticks ready blocked everywhere first last
  read -r _ _ _ _ first </proc/loadavg
  for _ in 1 2; do # One look can miss work that is just passing from one process to another.
    ticks=0 ready=0 blocked=0
    for folder in /proc/[0-9]*; do
      line=
      IFS= read -r -d '' line <"$folder/stat"
      [[ $line ]] || continue
      set -- ${line##*) }
      ((ticks += ${14} + ${15}))
      [[ $folder == /proc/1 ]] && continue
      ((ticks += ${12} + ${13}))
      ((${18} > 1)) || { case $1 in R) ((++ready)) ;; D) ((++blocked)) ;; esac; continue; }
      for task in "$folder"/task/*; do
        line=
        IFS= read -r -d '' line <"$task/stat"
        case ${line##*) } in R*) ((++ready)) ;; D*) ((++blocked)) ;; esac
      done
    done
    read -r _ _ _ everywhere last </proc/loadavg
    [[ $ready == 0 && $last != "$first" ]] && ready=1
    ((ready)) && break
  done
  say "$word $ready ${everywhere%/*} $ticks $blocked"
}

# Sets the arrays parent and condition, by process id, and counts threads. A program's name may hold any character.
survey() {
  local folder line
  parent=() condition=() threads=0
  for folder in /proc/[0-9]*; do
    line=
    IFS= read -r -d '' line <"$folder/stat"
    [[ $line ]] || continue
    set -- ${line##*) }
    condition[${folder#/proc/}]=$1 parent[${folder#/proc/}]=$2
    ((threads += ${18}))
  done
}

# The parent of a vfork never stops, since it waits for its stopped child.
all_stand_still() {
  local task line
  for task in /proc/[0-9]*/task/*; do
    [[ $task == /proc/1/* ]] && continue
    line=
    IFS= read -r -d '' line <"$task/stat"
    case ${line##*) } in
      R*) return 1 ;;
      D*) read -r line <"$task/wchan"; [[ $line == *kernel_clone || $line == *vfork* ]] || return 1 ;;
    esac
  done
  return 0
}

# A fork that is under way still gives its child. That one is born stopped, and a survey before its birth misses it.
pause() {
  local pid
  survey
  asleep=()
  for pid in "${!condition[@]}"; do [[ ${condition[pid]} == T && $pid != "$shell" ]] && asleep[pid]=1; done
  kill -STOP -1
  insist all_stand_still
}

# Children first, so that a parent with job control does not notice that they were stopped.
resume() {
  local pid pids=
  survey
  for pid in "${!parent[@]}"; do [[ ${asleep[pid]} ]] || pids="$pid $pids"; done
  kill -CONT $pids
}

# Sets the array own to what the current command started, but not what descends from the jobs of earlier ones.
survey_own() {
  local pid ancestor old=()
  for pid in "${earlier[@]}"; do old[${pid#/proc/}]=1; done
  survey
  own=()
  for pid in "${!parent[@]}"; do
    ancestor=$pid
    while [[ $ancestor -gt 1 && ! ${old[ancestor]} ]]; do ancestor=${parent[ancestor]:-0}; done
    [[ ! ${old[pid]} && ($ancestor -le 1 || $ancestor == "$shell") ]] && own+=("$pid")
  done
}

# Fails until the command's processes are gone, with their locks and ports. A paused shell cannot reap its children.
kill_own() {
  local pid
  survey_own
  kill -KILL "${own[@]}"
  for pid in "${own[@]}"; do [[ ${condition[pid]} == Z && ${parent[pid]} == "$shell" ]] || return 1; done
  return 0
}

# interrupt SIGNAL: send that to the shell, and kill the command's processes.
interrupt() {
  pause
  kill -"$1" "$shell"
  insist kill_own
  resume
}

# flush MODE PROCESS_LIMIT PROGRAM: start buffers.py on the command's processes, as $flusher. Some kernels let only an
# ancestor open a process's memory. Near the limit nothing is started, since a fork that fails would end this process.
flush() {
  local pid memory opened=() python=/usr/bin/python3
  flusher=
  survey_own
  ((${#own[@]} && threads < $2 * 3 / 4)) || return
  [[ $1 == end ]] && kill -STOP "$shell"
  for pid in "${own[@]:0:200}"; do exec {memory}<>"/proc/$pid/mem" && opened+=("$pid:$memory"); done
  [[ -x $python ]] || python=python3
  "$python" -ISBc "$3" "$1" "${opened[@]}" <&7 &
  flusher=$!
  for memory in "${opened[@]#*:}"; do exec {memory}>&-; done
}

# Text that no pipe holds goes to a file without a name, which leaves nothing behind.
say_shm_full() {
  local TMPDIR=/dev/shm filler
  printf -v filler %70000s
  true <<<"$filler" || say L1
}

say_state() {
  local now
  IFS= read -r -d '' now </proc/1/fd/6
  [[ $now == "$state" ]] || { state=$now; say_lines </proc/1/fd/6; }
}

# Says 1 if there is any process but the two shells.
say_jobs() {
  local folder
  for folder in /proc/[0-9]*; do [[ $folder == /proc/1 || $folder == "/proc/$shell" ]] || { say L1; return; }; done
}

# Says 1 if a restart would lose something that the shell's dump does not hold.
say_busy() {
  local ours theirs shared=(/dev/shm/*)
  say_jobs
  read -r -d '' ours </proc/1/limits
  read -r -d '' theirs <"/proc/$shell/limits" || [[ $theirs ]] || theirs=$ours
  [[ $ours == "$theirs" && ${#shared[@]} == 0 ]] || say L1
}

# say_tree ROOT ENTRIES PER_FOLDER: the top levels, breadth first, if they differ from the last time.
say_tree() {
  local queue=("$1") left=$2 next=0 now= folder entry entries count
  while ((next < ${#queue[@]} && left > 0)); do
    folder=${queue[next++]}
    entries=("$folder"/*)
    count=$(($3 < left ? $3 : left))
    ((next == 1)) && count=$((left / 2))
    for entry in "${entries[@]:0:count}"; do
      if [[ -d $entry ]]; then
        [[ -L $entry || $entry == */.git || $entry == */__pycache__ || -e $entry/pyvenv.cfg ]] || queue+=("$entry")
        entry+=/
      fi
      now+=${entry//$'\n'/?}$'\n'
      ((left--))
    done
    ((${#entries[@]} > count)) && now+=${folder//$'\n'/?}//$((${#entries[@]} - count))$'\n'
  done
  [[ =$now == "$tree" ]] || { tree==$now; say_lines <<<"$now"; }
}
