#!/bin/bash
# Runs a Harbor task's tests. The last line printed is "reward.json CONTENT", "reward.txt CONTENT" or "none".
# With $1, this is a separate verifier, whose image may hold the tests already.
separate=$1

# shellcheck source=hidden.sh
source /verifier/hidden.sh

# Run the tests so that they write to the folder $1, and print the reward that they leave there.
run_tests() {
  local name content
  make_empty "$1"
  [[ $separate && ! -d /verifier/files ]] || copy_hidden /tests
  [[ -z $separate ]] || rm -rf /verifier/files 2>/dev/null # The tests may lock /tests before they run the agent's code.
  if [[ $1 != /logs/verifier ]]; then
    grep -rlIF /logs/verifier /tests | while IFS= read -r name; do sed -i "s|/logs/verifier|$1|g" "$name"; done
  fi
  /tests/test.sh >"$1/test-stdout.txt" 2>&1
  tail -c 4000 "$1/test-stdout.txt"
  for name in reward.json reward.txt; do
    [[ -f $1/$name ]] || continue
    content=$(head -c 65536 "$1/$name")
    printf '\n%s %s\n' "$name" "${content//[$'\r\n']/ }"
    return 0
  done
  return 1
}

# The tests may need the agent's services, but any job could also keep writing a reward file. So while jobs run, the
# tests get another folder. Only if they do not take to that are the jobs ended, and the tests run as they are.
[[ $separate ]] || find_others
if ((${#others[@]})); then
  run_tests "/logs/$RANDOM$RANDOM$RANDOM" && exit
  end_others
fi
run_tests /logs/verifier || printf '\nnone\n'
