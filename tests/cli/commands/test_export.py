import json

import pyarrow.parquet as pq
import pytest

from envdeploy.tasks import load
from tests.rollouts.made_up import episode, step, stored, submit


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = [episode(step("good", 1), submit()), episode(step("bad"), submit()), episode(submit(0.5), task="beta")]
    (stored(tmp_path / "run", *made) / "broken.json").write_text("{")
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("flags", "rows"),
    [(["sft"], 1), (["sft", "--min-score", "0"], 3), (["sft", "--min-score", "0", "--task", "beta"], 1), (["dpo"], 1)],
)
def test_export_writes_rows_and_names_the_damaged_file(cli, folder, tmp_path, flags, rows):
    ran = cli("export", folder, "--out", "new/data.jsonl", "--json", "--format", *flags)
    assert ran.json["rows"] == rows == len((tmp_path / "new" / "data.jsonl").read_text().splitlines())
    assert "broken.json" in ran.err


def test_export_of_a_task_that_is_not_there_names_those_that_are(cli, folder):
    ran = cli("export", folder, "--out", "data.jsonl", "--format", "sft", "--task", "gamma")
    assert ran.status == 2 and "alpha, beta" in ran.err


def test_report_writes_the_page(cli, folder, tmp_path):
    ran = cli("report", folder)
    assert ran.status == 0 and "success 25%" in ran.out and "broken.json" in ran.err
    assert "broken.json" in (tmp_path / "report.html").read_text()


def test_report_as_json_has_each_run_and_their_pool(cli, folder, tmp_path):
    stored(tmp_path / "other" / "run", episode(submit(1)))
    result = json.loads(cli("report", folder, tmp_path / "other", "--json").out)
    assert [(run["name"], run["success_rate"]) for run in result["runs"]] == [
        (f"{tmp_path.name}/run", 0.25),
        ("other/run", 1),
    ]
    assert result["episodes"] == 4 and not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(("where", "rows"), [("name=beta", 1), ("name!=beta", 2), ("typo!=1", None)])
def test_where_chooses_episodes(cli, folder, where, rows):
    ran = cli("export", folder, "--out", "d.jsonl", "--json", "--format", "sft", "--min-score", "0", "--where", where)
    assert (ran.json["rows"] if ran.status == 0 else None) == rows


def test_the_table_for_rl_has_each_chosen_task_with_each_seed(cli, tmp_path):
    flags = ["--where", "split=test", "--where", "name=spin,picosat", "--episodes", "2", "--seed", str(10**12)]
    assert cli("export", "--format", "rl", "--out", tmp_path / "rl.parquet", *flags).status == 0
    rows = pq.read_table(tmp_path / "rl.parquet").to_pylist()
    assert [(row["task"], row["seed"]) for row in rows] == [("spin", 10**12), ("spin", 10**12 + 1)]
    assert rows[0]["prompt"] == [{"role": "user", "content": load("spin").instruction}]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["rl", "--out", "a.parquet"], "Name what to export"),
        (["rl", "spin", "--out", "a.csv"], "should end in .parquet"),
        (["rl", "spin", "--out", "a.parquet", "--seed", str(2**63)], "63 bits"),
        (["rl", "spin", "--out", "a.parquet", "--where", "type=ai"], "No task meets"),
        (["sft", "run", "--out", "a.parquet", "--seed", "0"], "for --format rl"),
    ],
)
def test_a_table_that_cannot_be_made_is_refused(cli, folder, tmp_path, flags, words):
    ran = cli("export", "--format", *flags)
    assert ran.status == 2 and words in ran.err and not list(tmp_path.glob("a.*"))
