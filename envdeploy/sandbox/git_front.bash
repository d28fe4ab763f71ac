# A filtered clone of a shallow repository, such as pip makes, fetches the oldest commit lazily. That fetch does the
# same, and so on without end. git runs them from its own folder, where this front keeps one from starting the next.
core=$(git --exec-path 2>/dev/null || echo /usr/lib/git-core)
if [[ -e $core/git.distrib ]]; then
  exit 0 # The image is an export of such a task.
elif command -v dpkg-divert >/dev/null; then
  mkdir -p "$core"
  dpkg-divert --quiet --rename --add "$core/git" # It also holds for a git that is installed later.
elif [[ -e $core/git ]]; then
  mv "$core/git" "$core/git.distrib"
else
  exit 0
fi
printf '%s\n' "#!$BASH -p" \
  '[[ $2 == fetch.negotiationAlgorithm=noop ]] && export GIT_NO_LAZY_FETCH=1' \
  "exec -a \"\$0\" ${core@Q}/git.distrib \"\$@\"" >"$core/git"
chmod 755 "$core/git"
