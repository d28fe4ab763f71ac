#!/bin/bash
# Runs verify.sh, then the parser's command $1. Prints a line on how that ended, then its output or the file $2.

# shellcheck source=hidden.sh
source /verifier/hidden.sh

export TASK_DIR=/tmp/deploybench-$RANDOM$RANDOM
copy_hidden "$TASK_DIR"
rm -rf output.log
bash "$TASK_DIR/verify.sh" >"$TASK_DIR/verify.log" 2>&1
# DeployBench's own scripts write the log, and a second writer would overwrite parts of it.
[[ -e output.log ]] || cp "$TASK_DIR/verify.log" output.log

if [[ $2 ]]; then
  rm -f -- "$2"
  [[ ! -e $2 ]] || { echo "$2 cannot be removed" >&2; exit 1; }
fi
verdict=$(bash -c "$1" 2>"$TASK_DIR/parser.log")
status=$?
[[ -z $2 ]] || verdict=$(cat -- "$2" 2>>"$TASK_DIR/parser.log")
complaint=$(tail -n 1 "$TASK_DIR/parser.log")
printf '%s %s\n%s\n' "$status" "${complaint:0:300}" "$verdict"
