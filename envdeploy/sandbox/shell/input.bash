# What process 1 needs to give a command input. That is a pipe, read at descriptor 22 and written at 23.

# Each command gets its own, so that no earlier job takes its input. From bash 5.1 on, that needs no new process.
open_input() {
  exec 22<<<''
  [[ -p /proc/1/fd/22 ]] && read -r -u 22 || exec 22< <(:)
  exec 23>/proc/1/fd/22
}

close_input() { exec 23>&-; }

# Says why not, if it cannot.
type_input() {
  if [[ ! -p /proc/1/fd/23 ]]; then
    say "Lthe command's input has been ended"
  elif read -r -t 0 -u 22; then
    say "Lthe command has not read your last input"
  else
    printf %s "$1" >&23
  fi
}

# After close_input.
say_unread() { read -r -t 0 -u 22 && read -r -N 1 -u 22 && say L1; }

reads_input() {
  local waiting= from=
  read -r waiting <"/proc/$1/wchan"
  [[ $waiting == *pipe_read ]] && read -r _ from _ <"/proc/$1/syscall"
  [[ $from == 0x* && /proc/$1/fd/$((from)) -ef /proc/1/fd/22 ]]
}

# Says so if one of the command's processes is blocked in reading its input, and none of them computes.
probe_input() {
  local pid asks=
  survey_own
  for pid in "$shell" "${own[@]}"; do
    [[ ${condition[pid]} == [RD] ]] && return
    reads_input "$pid" && asks=1
  done
  [[ $asks ]] && say "W$step"
}

# A shell in `read` is not paused. Stopped along with its jobs, it missed about one interrupt in thirty.
press_control_c() {
  if reads_input "$shell"; then
    survey_own
    kill -INT "$shell" "${own[@]}"
    return
  fi
  pause
  survey_own
  kill -63 "$shell"
  kill -INT "$shell" "${own[@]}"
  resume
}
