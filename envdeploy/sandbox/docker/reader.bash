# Reads the files of a paused container, whose process 1 it sees. The programs are those of a trusted image, and never
# have the agent's files as their directory. $1 ends each answer. Folders whose status is older than $2 are not opened.
root=/proc/1/root/

printf '%s\0' "$(</proc/1/mountinfo)"

# A process whose first thread has ended shows its memory only under the others.
maps=()
for process in /proc/[0-9]*; do
  if [[ -e $process/exe ]]; then maps+=("$process/maps"); else maps+=("$process"/task/*/maps); fi
done
grep -ah '^[^ ]* .w.s ' "${maps[@]}"
(($? < 2)) || exit
printf '\0'

# No image holds a socket.
find "$root" -xdev ! -type s -printf '%y %i %n %s %C@ %P\0' \
  -type d \( -newerct "@$2" -printf '/%P\0' -o -prune \) || exit
printf %s "$1"

read -r size || exit
((size)) || exit
head -c "$size" >/dev/shm/paths || exit
tar --create --file=- --blocking-factor=1 --format=posix --numeric-owner --xattrs --pax-option="$3" \
  --directory="$root" --no-recursion --no-unquote --null --files-from=/dev/shm/paths || exit
printf %s "$1"
