"""Partial credit, unclear verdicts, and which variables and user a check has."""

import pytest

ECHO_JUDGE = """
[[milestones]]
name = "m"
stage = "setup"
weight = 3
run = "cat answer"
judge = "cat; echo"
[[milestones]]
name = "n"
stage = "setup"
run = "echo '{\\"credit\\": 1, \\"x\\": 0}'"
expect = { credit = { min = 0 }, x = { min = 1 } }
"""
UNCLEAR = '{"pass": false, "unclear": true, "reason": "what?"}'


def echo_task(make_task, first_answer, verify="fork"):
    top = f"format = 1\nnetwork = 'none'\nverify = '{verify}'\n[source]\npath = 'code'\n"
    return make_task(top + ECHO_JUDGE, {"code/answer": first_answer})


def test_a_judge_may_grant_part_of_a_milestone(make_env, make_task):
    env = make_env(echo_task(make_task, '{"pass": false}'))
    env.reset()
    for credit, share in [("0.5", 0.5), ("7", 1), ("-1", 0), ("0.25", 0.25), ("NaN", 0), ("true", 0), ('"1"', 0)]:
        info = env.step(f"""printf '{{"pass": false, "credit": {credit}}}' >answer""")[4]
        assert (info["score"], info["stages"][0], info["milestones"]) == (0.75 * share, 0.75 * share, ())


@pytest.mark.parametrize("verify", ["fork", "live"])
@pytest.mark.parametrize("at_first", ['{"pass": false}', UNCLEAR])
def test_an_unclear_verdict_is_a_fault_only_if_the_untouched_task_gives_one(make_env, make_task, verify, at_first):
    env = make_env(echo_task(make_task, at_first, verify), reward="final")
    env.reset()
    env.step(f"printf '{UNCLEAR}' >answer")
    _, reward, terminated, truncated, info = env.step("submit")
    is_fault = at_first == UNCLEAR
    assert (reward, terminated, truncated, "what?" in info["fault"]) == (0, not is_fault, is_fault, is_fault)


@pytest.mark.parametrize("verify", ["fork", "live"])
@pytest.mark.parametrize(("source", "seen"), [("agent", "changed new"), ("start", "first ")])
def test_whose_variables_a_check_gets(make_env, make_task, verify, source, seen):
    toml = f"format = 1\nnetwork = 'none'\nverify = '{verify}'\ncheck_variables = '{source}'\nenv = {{ A = 'first' }}\n"
    env = make_env(make_task(toml + "[[milestones]]\nname = 'm'\nstage = 'setup'\nrun = 'echo \"$A $B\"'"))
    env.reset()
    env.step("export A=changed B=new")
    env.step("submit")
    assert env.unwrapped.verdict.results[0].stdout == f"{seen}\n"


def test_a_live_check_of_a_user_who_is_not_root(make_env, make_task, backend):
    toml = "format = 1\nnetwork = 'none'\nverify = 'live'\nuser = 'nobody'\n"
    toml += "[[milestones]]\nname = 'm'\nstage = 'setup'\nrun = 'id -un; ls -A /verifier; /verifier/a.sh'"
    env = make_env(make_task(toml, {"verifier/a.sh": "echo real"}), backend=backend)
    env.reset()
    planted = "mkdir -p /verifier/.d/e; echo 'echo fake' >/verifier/a.sh; chmod 0 /verifier/.d /verifier"
    assert env.step(planted)[0]["exit_code"] == 0
    env.step("submit")
    assert env.unwrapped.verdict.results[0].stdout == "nobody\na.sh\nreal\n"
