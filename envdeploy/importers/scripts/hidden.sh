# shellcheck shell=bash
# What the scripts that run a benchmark's own checks have in common.

shopt -s nullglob dotglob

# Leave an empty folder at $1, whatever the agent put there. It may have no right to remove the folder itself.
make_empty() {
  [[ -d $1 && ! -L $1 ]] || { rm -f -- "$1" && mkdir -p -- "$1"; }
  chmod -R u+rwX -- "$1" 2>/dev/null
  rm -rf -- "${1:?}"/*
  local left=("$1"/*)
  [[ -d $1 && ! -L $1 && ${#left[@]} == 0 ]] || { echo "$1 cannot be emptied" >&2; exit 1; }
}

# Put the benchmark's files, and nothing else, in $1.
copy_hidden() {
  make_empty "$1"
  cp -R /verifier/files/* "$1/" && chmod -R u+rwx -- "$1"/* || exit
}

# Set `others` to the live processes apart from this script and its ancestors: the jobs that the agent left running.
find_others() {
  local -A parent=() mine=()
  local folder line fields pid
  for folder in /proc/[0-9]*; do
    line=
    IFS= read -r -d '' line 2>/dev/null <"$folder/stat"
    read -r -a fields <<<"${line##*) }"
    # A process whose first thread has ended looks like a zombie, while its other threads run on.
    [[ $line && (${fields[0]} != Z || ${fields[17]} -gt 1) ]] && parent[${folder#/proc/}]=${fields[1]}
  done
  for ((pid = $$; pid > 0; pid = ${parent[$pid]:-0})); do mine[$pid]=1; done
  others=()
  for pid in "${!parent[@]}"; do [[ $pid == 1 || ${mine[$pid]} ]] || others+=("$pid"); done
}

# A job that holds much memory, or waits for a disk, takes a while to die.
end_others() {
  local patience=$((SECONDS + 120))
  while ((SECONDS < patience)); do
    find_others
    ((${#others[@]})) || return 0
    kill -KILL "${others[@]}" 2>/dev/null
    sleep 0.01
  done
  echo "the agent's jobs cannot be ended" >&2
  exit 1
}
