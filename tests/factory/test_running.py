import json
import subprocess
import sys

import pytest

import envdeploy
from envdeploy.errors import Fault, UsageError
from envdeploy.factory import author
from envdeploy.rollouts import read_episodes
from envdeploy.tasks import load, task_hash
from envdeploy.tasks.selection import select_tasks
from tests.factory.drafts import AGENT, GOOD, WALKER, scripted, write_source, writing
from tests.models.services import KEY, call, shell
from tests.serving.local import route
from tests.test_docs import ROOT, blocks, run
from tests.waiting import wait_until

GUIDE = ROOT / "docs" / "guides" / "own-repository.md"
GIVE_UP = 'submit {"success": false, "reason": "It computes nothing."}'
CHANGE = {"prepare.sh": "sed -i 's/SHIFT = 1/SHIFT = 7/' walker.py\n"}


def episodes(out):
    return read_episodes(out / ".authoring" / ".episodes")


def git_repository(folder):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    return folder.as_uri()


@pytest.mark.slow_on_docker
def test_a_model_tries_mends_and_is_certified_and_the_task_pays(source, tmp_path, endpoint, backend):
    constant = GOOD["verifier/experiment.py"].replace("draw.seed()", "5")
    endpoint.script = [
        shell(writing(GOOD | {"verifier/experiment.py": constant}) + "\n. /task/solution.sh; try-task a"),
        call("submit", {}),
        shell(writing(GOOD) + "\ntry-task"),
        call("submit", {}),
    ]
    out = tmp_path / "tasks"
    funnel = author(source, out, agent_options=endpoint.options, backend=backend)
    (outcome,) = funnel.outcomes
    assert funnel.counts == {"tried": 1, "deployed": 1, "recorded": 1, "certified": 1}
    assert (outcome.attempts, outcome.tokens, outcome.audit.certified) == (2, 440, True)
    tried, refused, tried_again = (each["content"] for each in endpoint.chats[-1] if each["role"] == "tool")
    assert "[the same for two seeds]" in tried and "a: [changed since the last try]" in tried_again
    assert "a prints the same for two seeds" in refused and "Attempts left: 5" in refused
    task = load(out / "walks")
    assert task.instruction.startswith(GOOD["instruction.md"]) and "no network" in task.instruction
    assert task.metadata["plain_install"] is False and task.as_of
    scores = [envdeploy.run(out, agent, backend=backend).mean_score for agent in ("oracle", "noop")]
    assert scores == [1, 0]
    ((_, episode),) = episodes(out)
    assert [step.tool for step in episode.steps] == ["shell", "submit"] * 2


def test_a_public_source_must_be_changed_so_that_its_release_scores_nothing(source, tmp_path):
    idle = {"prepare.sh": "echo '# changed' >>walker.py\n"}
    agent = scripted(writing(GOOD), "submit", writing(idle), "submit", writing(CHANGE), "submit")
    (outcome,) = author(git_repository(source), tmp_path / "tasks", agent).outcomes
    assert "/task lacks prepare.sh" in agent.seen[1] and "published source: with seed 0, it passes a" in agent.seen[3]
    task = load(tmp_path / "tasks" / "walks")
    assert "differs in small ways" in task.instruction and task.source.remove == (".git",)
    assert outcome.ending == "certified"


@pytest.mark.slow
def test_a_task_that_a_plain_install_passes_is_marked(source, tmp_path):
    (source / "walker.py").write_text(WALKER.replace("xrange", "range"))
    (source / "Makefile").write_text("all:\ninstall:\n\tcp walker.py /usr/lib/python3/dist-packages/\n")
    made = tmp_path / "tasks" / "walks"
    (outcome,) = author(source, tmp_path / "tasks", scripted(writing(GOOD), "submit")).outcomes
    assert load(made).metadata["plain_install"] is True and outcome.audit.task == "walks"


def test_the_funnel_says_why_each_source_fell_out_and_a_retry_starts_from_the_draft(source, tmp_path, cli):
    out, broken = tmp_path / "tasks", GOOD | {"solution.sh": "cp missing /opt; true\n"}
    others = [write_source(tmp_path / name) for name in ("dull", "slow")]
    author(source, out, scripted(writing(broken), "submit"), attempts=1)
    author(others[0], out, scripted(GIVE_UP))
    author(others[1], out, scripted("true"), max_steps=1)
    (tmp_path / "list.txt").write_bytes("\ufeff# mine\r\nwalks\r\n\r\n dull \r\nslow\r\n./gone\r\n".encode())
    ran = cli("author", f"@{tmp_path / 'list.txt'}", "--out", out, "--agent", "noop", "--json")
    funnel = json.loads(ran.out)
    assert ran.status == 1 and funnel["counts"] == {"tried": 4, "deployed": 0, "recorded": 0, "certified": 0}
    endings = [(each["ending"], each["reason"]) for each in funnel["outcomes"]]
    assert [ending for ending, _ in endings] == ["out of attempts", "gave up", "out of steps or time", "no source"]
    assert "cannot stat 'missing'" in "".join(step.output for _, each in episodes(out) for step in each.steps)
    assert "after solution.sh, a fails" in endings[0][1] and endings[1][1] == "It computes nothing."
    assert "'./gone' is no folder" in endings[3][1] and [path.name for path in out.iterdir()] == [".authoring"]

    mender = scripted(writing({"solution.sh": GOOD["solution.sh"]}), "submit")
    (outcome,) = author(source, out, mender, retry=True).outcomes
    assert (outcome.ending, outcome.attempts) == ("certified", 2)


def test_a_fault_keeps_the_draft_and_is_taken_up_again(source, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise Fault("The disk is full.")

    with monkeypatch.context() as patched:
        patched.setattr("envdeploy.factory.review.record", full_disk)
        (outcome,) = author(source, tmp_path / "tasks", scripted(writing(GOOD), "submit")).outcomes
    assert (outcome.reached, outcome.ending, outcome.reason) == ("deployed", "fault", "The disk is full.")
    assert author(source, tmp_path / "tasks", scripted("submit")).counts["certified"] == 1


def test_nothing_of_the_users_is_replaced(source, tmp_path):
    out = tmp_path / "tasks"
    (out / "mine").mkdir(parents=True)
    twin, mine = write_source(source / "walks"), write_source(tmp_path / "mine")
    outcomes = author([source, twin, mine, "https://me:secret@localhost/x.git"], out, "outside").outcomes
    assert [each.ending for each in outcomes] == ["waiting", *["no source"] * 3]
    assert "would be called walks" in outcomes[1].reason and "exists already" in outcomes[2].reason
    assert "secret" not in outcomes[3].model_dump_json()


def test_a_tasks_name_is_fit_for_a_gymnasium_id(tmp_path):
    sources = [write_source(tmp_path / name) for name in ("MiniSat+", "my solver (2)", ".é")]
    names = [each.task for each in author(sources, tmp_path / "tasks", "outside").outcomes]
    assert names == ["minisat-plus", "my-solver-2", "source"]
    undecodable = author(write_source(tmp_path / "caf\udce9"), tmp_path / "tasks", "outside")
    assert "not text in this locale" in undecodable.model_dump_json()


def test_the_token_cap_leaves_sources_waiting(source, tmp_path, endpoint):
    endpoint.script = [shell("true")]
    sources = [source, write_source(tmp_path / "later")]
    funnel = author(sources, tmp_path / "tasks", agent_options=endpoint.options, token_cap=200)
    assert [(each.ending, each.tokens) for each in funnel.outcomes] == [("waiting", 220), ("waiting", 0)]


@pytest.mark.slow
def test_a_killed_run_on_ray_resumes_and_repeats_nothing(source, tmp_path):
    out, stalled = tmp_path / "tasks", tmp_path / "stalled"
    (tmp_path / "agent.py").write_text(AGENT)
    options = [f"actions={json.dumps([writing(GOOD), 'submit'])}", f"stall={stalled}"]
    command = [sys.executable, "-m", "envdeploy", "author", write_source(tmp_path / "stalls"), source, "--out", out]
    command += ["--agent", tmp_path / "agent.py", "--json", *(f"--agent-option={each}" for each in options)]
    with subprocess.Popen([*command, "--workers", "2"], stdout=subprocess.DEVNULL) as first:
        try:
            wait_until(lambda: (stalled.exists() and (out / "walks").exists()) or first.poll() is not None, 300)
            with pytest.raises(UsageError, match="Another run"):
                author(source, out, "outside")
        finally:
            first.kill()
    before = task_hash(load(out / "walks"))
    funnel = json.loads(subprocess.check_output(command))
    assert [(each["ending"], each["attempts"]) for each in funnel["outcomes"]] == [("certified", 1)] * 2
    assert task_hash(load(out / "walks")) == before


def test_outside_authors_come_through_the_shell_and_mcp(source, tmp_path, cli):
    out, other = tmp_path / "tasks", write_source(tmp_path / "other")
    asked = ["author", source, other, "--out", out, "--agent", "outside"]
    assert f"envdeploy start {out}/.authoring/walks" in cli(*asked).out
    started = cli("start", out / ".authoring" / "walks", "--out", tmp_path / "episodes").out
    assert "You are to write a task" in started
    episode = started.split()[1]
    assert "/task lacks task.toml" in cli("step", episode, "submit").out
    cli("step", episode, writing(GOOD))
    assert cli("step", episode, "submit").out == "Certified.\nThe episode has ended.\n"

    async def write(client):
        await client.call_tool("shell", {"command": writing(GOOD)})
        return await client.call_tool("submit", {})

    answer = route.with_mcp_client(write, out / ".authoring" / "other", "--out", tmp_path / "episodes")
    assert answer.content[0].text.startswith("Certified.")
    assert cli(*asked, "--json").json["counts"]["certified"] == 2
    assert "exists already" in cli("start", out / ".authoring" / "walks", "--out", tmp_path / "episodes").err


def test_the_guides_one_command_makes_tasks_of_a_list(source, tmp_path, endpoint):
    (command,) = [block for block in blocks(GUIDE, "sh") if "envdeploy author" in block]
    (tmp_path / "repositories.txt").write_text("walks\n")
    endpoint.script = [shell(writing(GOOD)), call("submit", {})]
    command = command.replace("MODEL", "tiny").replace("URL", endpoint.options["base_url"])
    printed = run(["bash", "-ec", f"OPENAI_API_KEY={KEY} {command}"], tmp_path)
    assert "1 tried, 1 deployed, 1 recorded, 1 certified" in printed
    assert [task.name for task in select_tasks([tmp_path / "my-tasks"])] == ["walks"]
