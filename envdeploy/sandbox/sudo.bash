# Becomes root, and runs the real sudo. That takes root for its caller, so the command is told who it was.
((EUID)) || exec /usr/bin/sudo "$@"
options=() caller=("SUDO_USER=$(id -un)" "SUDO_UID=$EUID" "SUDO_GID=$(id -g)")
while [[ $1 == -* && $1 != -- ]]; do
  [[ $1 =~ ^-[ABbEHiknPSs]*[el]|^--(edit|list)$ ]] && caller=()
  if [[ $1 =~ ^-[ABbEeHiklnPSs]*[CDgpRrTtUu]$|^--(chdir|group|prompt|other-user|user)$ ]]; then
    options+=("$1")
    shift
  fi
  options+=("${@:1:1}")
  shift
done
(($#)) || caller=()
exec /usr/bin/setpriv --reuid=0 --regid=0 --init-groups /usr/bin/sudo "${options[@]}" "${caller[@]}" "$@"
