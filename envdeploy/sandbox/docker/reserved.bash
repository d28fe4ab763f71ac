# Prints the bytes that files reserve past their ends. If those exceed the room that is left, or the sandbox is over its
# limit anyway, it ends every command and takes back what `fallocate` has claimed beyond the bytes that are allowed.
# The programs are the agent's, so none is awaited for long.
is_over=$1 room=$2 allowed=$3 untouched=$4 created=$5
written=(/ -xdev ! -newerct "@$untouched" -prune -o -type f -newerct "@$created")

find_reserved() {
  total=0 files=()
  while IFS=' ' read -r -t 20 -d '' blocks size file; do
    ((blocks * 512 > size + 65536)) && ((total += blocks * 512 - size)) && files+=("${file%/}")
  done < <(find "${written[@]}" -printf '%b %s %p/\0')
}

# The oldest files that fit stay as they are. The others lose the blocks that were never written, and end with their
# data. A shell cannot ask where those lie, and every Debian or Ubuntu has Perl. 3 and 4 are SEEK_DATA and SEEK_HOLE.
cut='
  my ($left, %seen) = shift;
  $/ = "\0";
  for (sort { $a->[0] <=> $b->[0] or $a->[1] <=> $b->[1] } map { chomp; [split / /, $_, 5] } <STDIN>) {
    my (undef, undef, $inode, $size, $path) = @$_;
    next if $seen{$inode}++ or ($left -= $size) >= 0;
    open my $file, "<", $path or next;
    my ($end, $data, @holes) = (0, 0);
    while (my $start = sysseek $file, $end, 3) {
      push @holes, ["-o", $end, "-l", $start - $end] if $start > $end;
      $end = sysseek $file, $start, 4 or die;
      $data += $end - $start;
    }
    next if !$!{ENXIO} or 512 * (stat $file)[12] < $data + $data / 256 + 65536;
    truncate $path, $end;
    system "fallocate", "--punch-hole", @$_, $path for @holes;
  }'

((is_over)) || find_reserved
if ((is_over || (total && total > room))); then
  kill -KILL -1
  find_reserved
  read -r -t 20 < <(printf '%s\0' "${files[@]}" | xargs -0 truncate --size=+0 --)
  read -r -t 20 < <(find "${written[@]}" -exec stat --printf '%.9W %.9Z %i %s %n\0' {} + | perl -e "$cut" -- "$allowed")
fi
echo "$total"
