import pyarrow.parquet as pq
import pytest

from tests import toy_task
from tests.serving.local.route import stored

HINT = "Look at the sign."


@pytest.mark.parametrize("flags", [[], ["--no-hints"]])
def test_run_play_and_the_exports_take_the_flag(cli, tmp_path, flags):
    task = toy_task.write_task(tmp_path / "toy", toy_task.TOML, toy_task.FILES | {"hints.md": HINT})
    assert cli("run", task, "--agent", "noop", "--out", tmp_path / "run", *flags).status == 0
    assert cli("export", task, "--format", "rl", "--out", tmp_path / "rl.parquet", *flags).status == 0
    assert cli("export", task, "--format", "harbor", "--out", tmp_path / "harbor", *flags).status == 0
    told = [
        stored(tmp_path / "run").prompt,
        pq.read_table(tmp_path / "rl.parquet").to_pylist()[0]["prompt"][0]["content"],
        (tmp_path / "harbor/toy/instruction.md").read_text(),
        cli("play", task, *flags, typed="exit\n").out,
    ]
    assert [HINT in text for text in told] == [not flags] * 4
