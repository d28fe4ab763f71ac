"""`--measured` and `--rate`, in each command that takes them."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

from envdeploy.rollouts.storage.episodes import AgentIdentity
from tests.rollouts.made_up import played, stored
from tests.toy_task import write_toy


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    easy, mixed = write_toy(tmp_path / "tasks" / "easy"), write_toy(tmp_path / "tasks" / "mixed")
    stored(tmp_path / "whole", *played(easy, "11"), *played(mixed, "100"), *played(mixed, "0", ending="fault"))
    stored(tmp_path / "broken", *played(easy, "11", 3, variant="a"), *played(easy, "10", 8, variant="b"))


BOTH = ["--measured", "whole", "--measured", "broken"]


def test_tasks_shows_the_rates(cli):
    ran = cli("tasks", *BOTH)
    rows = [" ".join(line.split()) for line in ran.out.splitlines()[2:]]
    assert rows == ["easy 8 1 train 1 of 2 50% 9% to 91%", "mixed any 1 of 3 33% 6% to 79%"]
    assert "1 faulted" in ran.err
    listed = cli("tasks", *BOTH, "--rate", "0,1", "--where", "name=easy", "--json").json
    assert [(row["measured"]["seed"], row["measured"]["rate"]) for row in listed] == [(None, 1), (3, 1), (8, 0.5)]


def test_run_takes_the_choice_from_flags_or_a_file(cli, tmp_path):
    assert list(cli("run", "--measured", "whole", "--agent", "noop", "--json").json["tasks"]) == ["mixed"]
    (tmp_path / "run.yaml").write_text("measured: whole\nrate: [1, 1]\nagent: noop\n")
    assert list(cli("run", "--config", "run.yaml", "--json").json["tasks"]) == ["easy"]


@pytest.mark.parametrize(
    ("run", "expected"), [("whole", [("mixed", 5, None), ("mixed", 6, None)]), ("broken", [("easy", 8, 1)] * 2)]
)
def test_the_table_for_rl_keeps_a_variants_seed(cli, run, expected):
    ran = cli("export", "--measured", run, "--format", "rl", "--out", "a.parquet", "--episodes", "2", "--seed", "5")
    rows = pq.read_table("a.parquet").to_pylist()
    assert [(row["task"].rpartition("/")[2], row["seed"], row.get("breakages")) for row in rows] == expected
    assert ("breakages=1" in ran.err) == (run == "broken")


def test_harbor_gets_the_unbroken_tasks(cli, tmp_path):
    ran = cli("export", *BOTH, "--format", "harbor")
    assert [path.parent.name for path in tmp_path.glob("harbor/*/task.toml")] == ["mixed"]
    assert "Variants left out: 1" in ran.err


@pytest.mark.parametrize("format", ["sft", "dpo"])
def test_episodes_are_filtered_even_if_the_tasks_are_gone(cli, tmp_path, format):
    shutil.rmtree(tmp_path / "tasks")
    assert cli("export", *BOTH, "--format", format, "--out", "a.jsonl").status == 0
    rows = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert sorted((row["task"], row["seed"]) for row in rows) == [("easy", "8"), ("mixed", "0")]


def test_another_agents_episodes_are_filtered(cli, tmp_path):
    easy, teacher = tmp_path / "tasks" / "easy", AgentIdentity(name="teacher")
    for seed, variant in [(8, "b"), (8, "other"), (8, ""), (3, "a")]:
        stored(tmp_path / "teacher", *played(easy, "1", seed, variant=variant, agent=teacher))
    assert cli("export", "teacher", *BOTH, "--format", "sft", "--out", "a.jsonl", "--json").json["rows"] == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tasks --rate 0,1", "--measured"),
        ("run spin --agent noop --rate 0,1", "--measured"),
        ("export whole --format sft --out a.jsonl --rate 0,1", "--measured"),
        ("tasks --measured nowhere", "does not exist"),
        ("tasks --measured whole --rate 0,0", "No task or variant was solved at a rate from 0 to 0"),
        ("export --measured whole --measured broken --format rl --out a.parquet", "one setting of breakages"),
        ("export --measured broken --format harbor --out a.harbor", "Only variants"),
        ("export whole --measured broken --format sft --out a.jsonl", "No episode to export"),
    ],
)
def test_what_cannot_be_chosen_is_refused(cli, tmp_path, line, words):
    ran = cli(*line.split())
    assert ran.status == 2 and words in ran.err and not list(tmp_path.glob("a.*"))
