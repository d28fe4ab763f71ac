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

# Says so if one of the command's processes is blocked in reading its input, and none of them computes.
probe_input() {
  local pid waiting from asks=
  survey_own
  for pid in "$shell" "${own[@]}"; do
    [[ ${condition[pid]} == [RD] ]] && return
    waiting= from=
    read -r waiting <"/proc/$pid/wchan"
    [[ $waiting == *pipe_read ]] && read -r _ from _ <"/proc/$pid/syscall"
    [[ $from == 0x* && /proc/$pid/fd/$((from)) -ef /proc/1/fd/22 ]] && asks=1
  done
  [[ $asks ]] && say "W$step"
}

press_control_c() {
  pause
  survey_own
  kill -63 "$shell"
  kill -INT "$shell" "${own[@]}"
  resume
}
