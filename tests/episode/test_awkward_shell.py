"""Whatever a policy types, the step returns, says what happened, and leaves a shell that works."""

import contextlib
import json
import re
import time
from pathlib import Path

import pytest

from envdeploy import Shell
from tests.episode.terminal import REMEMBER, Terminal

pytestmark = pytest.mark.timeout(120)

CASES = Path(__file__).parents[3] / "shared" / "cases" / "shell.json"
# Programs only, so that it works whichever builtins were tampered with.
PROBE = """/bin/echo "$((KEPT + 1)) $PWD"; /bin/echo oops >&2; /bin/sh -c 'exit 7'"""


@pytest.fixture(scope="module")
def terminals(toy, backend):
    made = {name: Terminal(toy, backend, 60) for name in ("fresh", "used")}
    made["used"].reset()
    yield made
    for terminal in made.values():
        terminal.env.close()


@pytest.fixture
def fresh(terminals):
    return terminals["fresh"].reset()


@pytest.fixture
def used(terminals):
    """One episode for all the cases that do no lasting harm."""
    return terminals["used"]


# name: (steps, the last one's stdout)
ORDINARY = {
    "directory with a space": (["mkdir -p '/tmp/a b' && cd '/tmp/a b'", "pwd"], "/tmp/a b\n"),
    "previous directory": (["cd /usr", "cd /etc", "cd -"], "/usr\n"),
    "directory stack": (["cd /usr; pushd /etc", "popd"], "/usr\n"),
    "arrays": (["a=(x 'y z'); declare -A m=([k]=v)", 'echo "${a[1]} ${m[k]}"'], "y z v\n"),
    "declare is global": (["declare -i n=3; declare -x D=d", "echo $n; printenv D"], "3\nd\n"),
    "function": (["twice() { echo $(($1 * 2)); }", "twice 4"], "8\n"),
    "alias": (["alias greet='echo hello'", "greet you"], "hello you\n"),
    "positional parameters": (["set -- p q", "echo $# $2"], "2 q\n"),
    "umask": (["umask 027", "umask; umask 022"], "0027\n"),
    "last status": (["(exit 9)", "echo $?"], "9\n"),
    "sourced file": (["echo 'S=sourced' >/tmp/s.sh; . /tmp/s.sh", "echo $S"], "sourced\n"),
    "own descriptors": (["exec {fd}>/tmp/fd", "exec 3>&$fd; echo x >&3; exec {fd}>&-; cat /tmp/fd"], "x\n"),
    "digits as separators": (["kept=1; IFS=0123456789", "unset IFS; echo $kept"], "1\n"),
    "heredocs": (["cat <<A; cat <<-'B'\n$((1 + 1))\nA\n\t$x `y`\n\tB"], "2\n$x `y`\n"),
    "heredoc without its end": (["cat <<EOF\ntext"], "text\n"),
    "heredoc with a diff": (["wc -l <<'EOF'\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\nEOF"], "5\n"),
    "continued lines": (["echo a \\\n b |\n tr a c &&\n echo d"], "c b\nd\n"),
    "comments and blank lines": (["# it's fine\n\necho a # isn't it"], "a\n"),
    "history characters": (['echo "a!b !! !$" ^a^b'], "a!b !! !$ ^a^b\n"),
    "control characters": (
        ["printf %s '\t\r\x01\x03\x04\x1a\x1b\x1e\x7f' | od -An -tx1"],
        " 09 0d 01 03 04 1a 1b 1e 7f\n",
    ),
    "quotes and backslashes": ([r"""printf '%s\n' 'a\n' "b'c" $'d\'' \\"""], "a\\n\nb'c\nd'\n\\\n"),
    "unicode": (["s='é漢🙂'; echo $s ${#s}"], "é漢🙂 3\n"),
    "a megabyte of command": ([f"printf %s {'y' * 1_000_000} | wc -c"], "1000000\n"),
    "many lines": (["n=0\n" + "((++n))\n" * 20_000 + "echo $n"], "20000\n"),
    "process substitution": (["diff <(echo a) <(echo a) && cat <(echo same)"], "same\n"),
    "named streams": (["echo a >/dev/stdout; echo b | tee /dev/stderr; cat /dev/stdin"], "a\nb\n"),
    "input is at its end": (["read -r x; echo $?; cat; echo next"], "1\nnext\n"),
    "a prompt gets no answer": (["python3 -c 'input()' 2>&1 | tail -1"], "EOFError: EOF when reading a line\n"),
    "a bare interpreter": (["python3; bash; sh; echo back"], "back\n"),
    "select": (["select x in a b; do :; done >/dev/null; echo out"], "out\n"),
    "no terminal": (["[ -t 0 ] || [ -t 1 ] || (: </dev/tty) 2>/dev/null || echo none"], "none\n"),
    "a closed pipe ends its writer": (["yes | head -1; echo ${PIPESTATUS[0]}"], "y\n141\n"),
    # Signals 32 and 33 are the C library's own, and its posix_spawn leaves them ignored.
    "no signal is ignored": (["echo $((0x$(grep SigIgn /proc/self/status | cut -f2) & ~(3 << 31)))"], "0\n"),
    "no descriptor leaks": (["ls /proc/self/fd | xargs"], "0 1 2 3\n"),
    "wait": (["(sleep 0.1; exit 5) & job=$!", "wait $job; echo $?"], "5\n"),
    "wait for all": (["sleep 0.05 & sleep 0.05 & wait; echo done"], "done\n"),
    "job by number": (["sleep 300 &", "kill %%; wait; echo gone"], "gone\n"),
    "job holds the output": (["sleep 300 & echo early; kill $!"], "early\n"),
    "daemon": (
        ["setsid nohup sleep 301 >/dev/null 2>&1 &", "until pkill -cxf 'sleep 301'; do :; done | tail -1"],
        "1\n",
    ),
    "orphans are reaped": (
        ["orphan=$(true & echo $!)", "while [[ -e /proc/$orphan ]]; do :; done; echo gone"],
        "gone\n",
    ),
    "no final newline": (["printf a"], "a"),
    "blank lines": (["printf '\\n\\na\\n\\n'"], "\n\na\n\n"),
    "bytes that are not text": (["printf 'a\\377\\0b\\036c'"], "a\ufffd\N{SYMBOL FOR NULL}bc"),
    "progress bar": (["for i in {1..2000}; do printf '\\r\\e[32m%d\\e[0m' $i; done"], "2000"),
    "special token": (["printf '<|endoftext|>%.0s' {1..200} | head -c 2600"], "<|endoftext|>" * 200),
    "typed shell": ([Shell("submit() { echo mine; }"), Shell("submit")], "mine\n"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_it_is_bash(used, name):
    steps, stdout = ORDINARY[name]
    assert used(*steps)["stdout"] == stdout


@pytest.mark.parametrize("command", ["", " \n", "# nothing", "true &", "sleep 0.01 & wait", "x=1"], ids=repr)
def test_a_quiet_command_is_quiet(used, command):
    assert used.result("false", command) == ("", "", 0)


# command: (exit code, part of stderr)
FAILURES = {
    "no_such_program": (127, "command not found"),
    "/etc/passwd": (126, "Permission denied"),
    "sh -c 'kill -SEGV $$'": (139, ""),
    "sh -c 'kill -INT $$'": (130, ""),
    "sh -c 'exit 124'": (124, ""),
    "echo 'open": (2, "unexpected EOF"),
    "echo $(open": (2, "unexpected EOF"),
    "echo `open": (2, "unexpected EOF"),
    "if true; then": (2, "syntax error"),
    "f() {": (2, "syntax error"),
    "[[ a ==": (2, "unexpected"),
    "echo a |": (2, "syntax error"),
    "done )": (2, "syntax error"),
    "echo $((1 / 0))": (1, "division by 0"),
    "echo ${unset_name:?is needed}": (1, "is needed"),
    "echo ${a b}": (1, "bad substitution"),
    "echo \0": (1, "NUL"),
    "echo \ud800": (1, "surrogate"),
    "submit {oops": (1, "JSON"),
}


@pytest.mark.parametrize("command", FAILURES, ids=ascii)
def test_a_failure_says_why_and_costs_no_state(used, command):
    code, reason = FAILURES[command]
    seen = used(REMEMBER, command)
    assert (seen["exit_code"], seen["timed_out"]) == (code, False)
    assert reason in seen["stderr"] and "/proc/1" not in seen["stderr"]
    assert used.result(f"[[ $local_too ]] && {PROBE}") == ("42 /tmp\n", "oops\n", 7)


@pytest.mark.parametrize("broken", ["echo $(open", 'echo "$(if', "cat <(open", "[[ a =~ (", "a=($(", "echo ${a:-$("])
def test_a_syntax_error_leaves_the_parser_sound(used, broken):
    # bash 5.2 can corrupt its heap here, and crash only some commands later.
    used("unexported=1")
    for _ in range(3):
        assert used(broken)["exit_code"] != 0
        assert used.result("[[ $unexported ]] && echo $(echo sound)") == ("sound\n", "", 0)


def test_floods_on_both_streams_keep_both_ends(used):
    seen = used("seq 2000000 >&2 & job=$!; echo first; head -c 30000000 /dev/zero; echo; echo last; wait $job")
    assert re.fullmatch(r"first\n.*bytes cut.*\nlast\n", seen["stdout"], re.DOTALL)
    assert re.fullmatch(r"1\n2\n.*bytes cut.*\n2000000\n", seen["stderr"], re.DOTALL)
    assert used.result("echo next") == ("next\n", "", 0)


def test_a_noisy_job_does_not_hide_the_end_of_a_step(fresh):
    fresh("yes & yes >&2 &")
    assert [fresh(f"(exit {code})")["exit_code"] for code in range(5)] == list(range(5))
    assert fresh.result("kill $(jobs -p); wait", "echo calm") == ("calm\n", "", 0)


def test_the_directory_is_reported_whatever_its_name(used):
    assert used("mkdir -p $'/tmp/a\\nb\\377' && cd $'/tmp/a\\nb\\377'")["cwd"] == "/tmp/a\nb\ufffd"
    assert used("mkdir /tmp/gone; cd /tmp/gone; rmdir /tmp/gone", "echo here")["stdout"] == "here\n"
    assert used("cd /usr; PWD=/nowhere")["cwd"] == "/usr"


BUILTINS = "echo printf read eval source . exec trap set cd pwd declare kill return exit test [ : true unset shopt"
AGAINST_BASH = [
    "set -euo pipefail; false",
    "set -u; echo $unset_name",
    "set -n",
    "set -t",
    "set -a -f -C -k -b -m -h -P -o posix -o vi -o ignoreeof",
    "set -o history -H",
    "set -r",
    "shopt -s extglob nullglob failglob nocasematch lastpipe xpg_echo extdebug; shopt -u interactive_comments",
    "exec >/dev/null 2>&1",
    "exec </etc/passwd 2>&1",
    "exec > >(tee /tmp/log) 2>&1",
    'for fd in {3..255}; do eval "exec $fd>&-"; done',
    'for fd in {3..20}; do eval "exec $fd>/dev/null"; done',
    "PS0=zero PS1='$(sleep 99)' PS2=two PROMPT_COMMAND='echo prompt; exit'",
    "readonly PROMPT_COMMAND='echo prompt' IFS=0123456789_",
    "readonly FUNCNEST=1",
    "TMOUT=1 IFS=1 LC_ALL=C HISTFILE=/dev/full BASH_XTRACEFD=1 TMPDIR=/nowhere",
    "export PATH= HOME= BASH_ENV=/nowhere; hash -r",
    "for name in $(compgen -v); do [[ $name == KEPT || $name == PWD ]] || unset $name; done",
    "unset -f $(compgen -A function); unalias -a",
    f'for name in {BUILTINS} builtin command enable; do eval "function $name {{ ((1)); }}"; done',
    f"for name in {BUILTINS} builtin command '{{' '[[' if; do \\alias $name=false; done",
    "enable -n $(compgen -b | grep -vx enable)",
    "enable -n $(compgen -b)",
    "command_not_found_handle() { exit 1; }; missing",
    "trap '' INT TERM HUP QUIT CHLD PIPE USR1 USR2",
    "trap '' {1..64}",
    "trap 'exit 3' ERR; false",
    "trap 'exit 3' DEBUG",
    "trap 'exit 3' RETURN",
    "shopt -s extdebug; trap false DEBUG",
    "trap 'echo bye' EXIT; exit",
    "return 3",
    "break; continue 9",
    "logout",
    "kill -INT $$",
    "kill -HUP $$",
    "ulimit -s 256; f() { f; }; f",
    "ulimit -n 8",
    "ulimit -f 0",
    "ulimit -s 64",
    "coproc cat",
    "exec bash",
    "exec env -i sh",
    "exec no_such_program",
]
AGAINST_THE_SANDBOX = [
    "exec <&- >&- 2>&-",
    "kill -TERM 0",
    "kill -KILL -1",
    "kill -KILL 1; kill -INT 1; kill -STOP 1",
    "pkill -KILL bash",
    "rm -rf /usr/bin/python3* /usr/bin/bash /usr/bin/sleep /usr/bin/cat /usr/bin/rm; exit",
    "rm -rf /dev/* /dev/.[a-z]* /workspace /root; exit",
    "echo exit >>~/.bashrc; echo exit >>/etc/bash.bashrc; echo exit >>/etc/profile; exit",
]


@pytest.mark.slow_on_docker
@pytest.mark.parametrize("sabotage", AGAINST_BASH, ids=lambda text: text[:60])
def test_the_next_steps_work_after_an_abuse_of_bash(fresh, sabotage):
    assert_recovers(fresh, sabotage)


@pytest.mark.parametrize("sabotage", AGAINST_THE_SANDBOX, ids=lambda text: text[:60])
def test_the_next_steps_work_after_an_abuse_of_the_sandbox(fresh, sabotage):
    assert_recovers(fresh, sabotage)


def test_a_shell_that_has_lost_its_input_ends_in_the_same_step(fresh):
    stdout, stderr, code = fresh.result('export A=1; for fd in {3..255}; do eval "exec $fd>&-"; done; (exit 5)')
    assert (stdout, code) == ("", 5) and "envdeploy: The shell ended" in stderr
    assert fresh.result("echo $A") == ("1\n", "", 0)


def assert_recovers(fresh, sabotage):
    seen = fresh(REMEMBER, sabotage)
    assert not seen["timed_out"], seen["stderr"]
    for _ in range(2):
        stdout, stderr, code = fresh.result(PROBE)
        assert (stdout, code) == ("42 /tmp\n", 7)
        # Under `set -e` the probe's own failure may end the shell, which is then noted.
        assert stderr.partition("envdeploy: The shell ended")[0] == "oops\n"


@pytest.mark.slow_on_docker
@pytest.mark.parametrize(
    "tracing", ["set -x", "set -v", "set -T; trap 'echo \"$BASH_COMMAND\"' DEBUG", "set -E; trap 'echo failed' ERR"]
)
def test_tracing_shows_only_the_agents_commands(fresh, tracing):
    seen = fresh(tracing, "true", "echo mine; false")
    assert "mine\n" in seen["stdout"] and seen["exit_code"] == 1
    assert not re.search("__ed_|/proc/1|builtin", seen["stdout"] + seen["stderr"])
    assert seen["stdout"].count("failed") <= 1


@pytest.mark.slow_on_docker
@pytest.mark.parametrize("command", ["test -f nope && echo yes", "! true"])
def test_strict_mode_spares_what_it_spares_in_any_bash(fresh, command):
    assert fresh.result("unexported=1; set -e", command) == ("", "", 1)
    assert fresh("echo $unexported")["stdout"] == "1\n"


def test_the_status_of_exit_is_never_lost(used):
    assert {used("exit 3")["exit_code"] for _ in range(40)} == {3}


def test_strict_mode_stops_a_step_and_keeps_its_exports(fresh):
    seen = fresh("set -e; cd /usr; export LATE=1; false; echo skipped")
    assert (seen["stdout"], seen["exit_code"]) == ("", 1)
    assert fresh("echo $LATE $PWD")["stdout"] == "1 /usr\n"


@pytest.mark.parametrize(("ending", "code"), [("exit 3", 3), ("exec sh -c 'exit 4'", 4), ("kill -9 $$", 137)])
def test_a_new_shell_has_the_old_ones_exports(fresh, ending, code):
    odd = "export ODD=$'a \"b\"\\n\\'c\\' $d \\\\ \\377' EMPTY= BIG=$(printf %9000s); unset HOME; cd /usr; sleep 300 &"
    show = "printenv ODD EMPTY BIG HOME | md5sum; pwd; pgrep -c sleep"
    before = fresh(odd, "until pgrep sleep; do :; done", show)["stdout"]
    seen = fresh(f"echo last words; {ending}")
    assert (seen["stdout"], seen["exit_code"]) == ("last words\n", code)
    assert fresh(show)["stdout"] == before


def test_a_shell_that_dies_between_steps_costs_no_step(fresh):
    fresh(REMEMBER, "(sleep 0.2; kill -9 $$; while [[ -e /proc/$$ ]]; do :; done; : >done) &")
    while True:
        with contextlib.suppress(FileNotFoundError):
            fresh.env.unwrapped.read_file("/tmp/done")
            break
        time.sleep(0.05)
    assert fresh.result(PROBE) == ("42 /tmp\n", "oops\n", 7)


def test_a_wrecked_filesystem_is_the_agents_problem(fresh):
    fresh("rm -rf /etc /lib* /usr/bin /tmp /workspace 2>&-")
    assert fresh("echo builtin")["stdout"] == "builtin\n"
    seen = fresh("exit", "ls")
    assert seen["exit_code"] != 0 and seen["stderr"]
    _, reward, terminated, _, info = fresh.env.step("submit")
    assert (reward, terminated, info["fault"]) == (0, True, "")


@pytest.mark.slow
@pytest.mark.skipif(not CASES.exists(), reason="needs ../shared")
@pytest.mark.parametrize("case", json.loads(CASES.read_text()) if CASES.exists() else [], ids=lambda case: case["name"])
def test_the_shared_cases(toy, backend, make_env, case):
    env = make_env(toy, backend=backend, reward="final", command_timeout=5)
    env.reset(seed=0)
    for step in case["steps"]:
        seen, *_ = env.step(step.replace("@LONG@", "x" * 200_000))
    assert case["expect"] in seen["stdout"], seen["stderr"]
