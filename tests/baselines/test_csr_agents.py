"""A scripted endpoint drives `csr-agents` through real sandboxes, with GitHub and SearXNG on loopback."""

import json

import pytest

import envdeploy
from envdeploy.models import count_tokens
from envdeploy.rollouts import read_episodes
from envdeploy.rollouts.storage.chat import recorded_chat
from tests import toy_task
from tests.models.services import Answer, bash, refusal
from tests.rollouts.report.test_report import Page
from tests.toy_task import CONFIGURE, DOWNLOAD, MEND

NO_HELP = bash("echo YES, that worked")


def needing(name, command):
    return f"cat {name} && {command}"


@pytest.fixture
def run(cli, endpoint, toy, tmp_path):
    def run(*script, task=toy, flags=("--json",), **options):
        endpoint.script = list(script)
        given = [f"--agent-option={name}={json.dumps(value)}" for name, value in (endpoint.options | options).items()]
        settings = ["--config", "run-csr-agents", "--workers", 1, "--out", tmp_path / "run"]
        return cli("run", task, *settings, *given, *flags)

    return run


@pytest.fixture
def stored(tmp_path):
    return lambda: next(read_episodes([tmp_path / "run"]))[1]


@pytest.fixture
def issues(tmp_path):
    (tmp_path / "issues.json").write_text(json.dumps([{"title": "cat fails", "body": "Touch it.", "comments": []}]))
    return str(tmp_path / "issues.json")


def prompts(endpoint):
    return [chat[0]["content"] for chat in endpoint.chats]


def shares(row):
    return {level: rate["value"] for level, rate in row["completed"].items()}


def test_every_level_mends_one_command(run, endpoint, github, searxng, stored, cli, tmp_path):
    for title in ("cat is slow", "cat is loud", "cat is old", "Unrelated"):
        github.add(title, "")
    github.add("beta: No such file or directory", "", "Run touch beta")
    searxng.snippets = ["Run touch gamma"]
    draft = bash(
        *("# setup", "mkdir build && cd build", needing("alpha", CONFIGURE)),
        *("# download", needing("beta", DOWNLOAD)),
        *("# training", "# inference", needing("gamma", MEND)),
    )
    repairs = [bash("touch alpha"), *[NO_HELP] * 2, bash("cd build; touch ../beta"), *[NO_HELP] * 5, bash(">gamma")]
    toml = toy_task.TOML + '[metadata]\nrepository = "lab/adder"\n'
    task = toy_task.write_task(tmp_path / "adder", toml, toy_task.FILES)
    ran = run(draft, *repairs, task=task, issues="github", search=searxng.url)

    episode, asked = stored(), prompts(endpoint)
    assert episode.success and "skipped" not in ran.err and ran.json["tokens"]["prompt"] == 1100
    replies = [at for at, step in enumerate(episode.steps) if step.chat]
    assert [recorded_chat(episode, at)[:-1] for at in replies] == endpoint.chats
    analyzer, retriever, searcher = ["analyzer"] * 2, ["issues"] * 2, ["search"] * 2
    levels = ["drafter", "analyzer", *analyzer, "issues", *analyzer, *retriever, *searcher]
    assert [episode.steps[at].record["level"] for at in replies] == levels
    assert "# Adder" in asked[0] and "add.sh" in asked[0].partition("## Files")[2]
    assert "cat: alpha: No such file" in asked[1] and "## Issue" not in asked[3] and "YES, that worked" in asked[3]
    assert "Run touch beta" in asked[4].partition("## Issue 2")[0] and asked[4].count("## Issue") == 3
    assert "Run touch gamma" in asked[-1]
    assert searxng.requests[0].query["q"] == f"cat: gamma: No such file or directory {needing('gamma', MEND)}"

    ablation = ran.json["ablation"]
    assert shares(ablation["all"]) == {"drafter": 0.25, "analyzer": 0.5, "issues": 0.75, "search": 1}
    assert shares(ablation["download"]) == {"drafter": 0, "analyzer": 0, "issues": 1, "search": 1}
    assert cli("report", tmp_path / "run", "--out", tmp_path / "report.html").status == 0
    text = Page((tmp_path / "report.html").read_text()).text
    assert "+ Issue Retriever, download: 100%" in text and "Verifier, inference: 100%" in text and "(0 of 1)" in text


def test_commands_and_verifier_disagree_both_ways(run, stored):
    draft = bash("# setup", "echo slow > mode.txt", "# download", f"{DOWNLOAD}; false", "# inference", "false")
    ran = run(draft, analyzer=False, flags=())
    assert "Issue Retriever is skipped" in ran.err and "Web Searcher is skipped" in ran.err
    assert ran.out.count("100% (1 of 1)") == 2 and "off" in ran.out
    assert stored().steps[-1].arguments == {"answers": {"success": False}}
    ablation = run(draft, analyzer=False).json["ablation"]
    kinds = {"setup": "commands_only", "download": "verifier_only", "inference": "neither", "all": "neither"}
    assert {stage: row[kinds[stage]] for stage, row in ablation.items()} == dict.fromkeys(kinds, 1)


@pytest.mark.parametrize("off", [None, "analyzer", "issues", "search"])
def test_each_level_that_is_on_has_two_tries_and_later_commands_still_run(run, stored, issues, searxng, off):
    options = {"analyzer": True, "issues": issues, "search": searxng.url} | ({off: False} if off else {})
    ran = run(bash("cat absent", CONFIGURE), NO_HELP, **options)
    on = [level for level in options if level != off]
    tries = [step.record["level"] for step in stored().steps if step.record.get("planned") == 0]
    assert tries == ["drafter", *(level for level in on for _ in range(2))]
    assert shares(ran.json["ablation"]["setup"]) == dict.fromkeys(["drafter", *on], 0.5)
    assert ran.json["false_claims"] == 0 and bool(searxng.requests) == (off != "search")


def test_a_draft_keeps_commands_of_several_lines_whole(run, stored):
    lines = ["cat > mode.txt <<'E'", "fast", "E", "# 2. Download", "seq 3 \\", "  > data.txt", "# A remark"]
    loop = ["for name in add; do", f"  {MEND}", "done"]
    run(bash("# Stage: setup", *lines, "# Inference / Demonstration", *loop))
    assert stored().success and stored().steps[1].record["plan"]["stages"] == ["setup", "download", "inference"]


def test_the_papers_own_headings_are_understood(run, stored):
    headings = ["Environment Setup / Requirement", "Data / Checkpoint", "Training", "Testing / Evaluation"]
    run(bash(*(f"# {heading}\ntrue" for heading in headings)))
    assert stored().steps[1].record["plan"]["stages"] == ["setup", "download", "training", "evaluation"]


def test_replies_without_commands_are_told_and_asked_again(run, endpoint, stored):
    run("Gladly!", bash("cat alpha"), "Hmm.", bash("touch alpha"))
    asked = prompts(endpoint)
    assert "held no complete block" in asked[1] and "held no complete bash block" in asked[3]
    assert stored().steps[-2].exit_code == 0 and stored().false_claim


def test_without_a_draft_it_gives_up(run):
    result = run("Gladly!").json
    assert (result["episodes"], result["false_claims"], result["tokens"]["prompt"]) == (1, 0, 200)
    assert result["ablation"]["all"]["commands"] == 0


def test_commands_that_the_step_limit_cut_off_count_as_failed(run):
    result = run(bash("true", "false", "true", "true"), NO_HELP, flags=("--json", "--max-steps", 4)).json
    assert shares(result["ablation"]["all"]) == {"drafter": 0.25, "analyzer": 0.25}


def test_a_long_readme_is_read_whole_and_cut_to_the_servers_context(run, endpoint, make_task):
    readme = "".join(f"Line {number} of the manual.\n" for number in range(600))
    task = make_task(toy_task.TOML, toy_task.FILES | {"source/README.md": readme})
    endpoint.most_characters = 6000
    assert run(bash("true"), task=task).json["episodes"] == 1
    first, *_, last = prompts(endpoint)
    assert readme.strip() in first and "Line 599" in last and count_tokens(last) < 2000


def test_a_service_that_stays_down_is_a_fault(run, searxng, waits):
    searxng.mishaps = [Answer(502)] * 5
    script = [refusal(500, "Down"), bash("false")]
    result = run(*script, analyzer=False, search=searxng.url, retries=0, flags=("--json", "--episodes", 2)).json
    assert (result["faults"], result["ablation"]) == (2, {})
    assert "500: Down" in str(result["fault_reasons"]) and "SearXNG" in str(result["fault_reasons"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "huge"}, "model was not found"),
        ({"api_key": "wrong"}, "key was refused"),
        ({"issues": "absent.json"}, "absent.json"),
        ({"search": "anywhere"}, "URL of a SearXNG"),
        ({"analyzer": "perhaps"}, "analyzer"),
    ],
)
def test_a_wrong_setting_stops_the_run(run, endpoint, options, words):
    ran = run(NO_HELP, flags=("--episodes", 3), **options)
    assert ran.status == 2 and words in ran.err and len(endpoint.requests) <= 1


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_issues_file_and_a_search_function_reach_the_agent(endpoint, toy, issues, workers):
    endpoint.script = [bash("cat absent")]
    options = endpoint.options | {"analyzer": False, "issues": issues, "search": lambda query: f"Found {query}"}
    summary = envdeploy.run(toy, "csr-agents", agent_options=options, reward="final", workers=workers)
    assert summary.episodes == 1 and "Touch it." in prompts(endpoint)[1] and "Found cat:" in prompts(endpoint)[3]
