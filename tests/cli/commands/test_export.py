import json

import pytest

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
