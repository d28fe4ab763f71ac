"""Harbor and `datasets` themselves read what we write."""

import json
import shutil

import pytest

import envdeploy
from envdeploy.rollouts.export.training_data import export_dpo, export_sft
from envdeploy.rollouts.storage.episodes import Chat
from envdeploy.rollouts.storage.store import read_episodes
from tests import venvs
from tests.rollouts.made_up import episode, step, stored, submit
from tests.rollouts.storage.test_store import SAMPLE

pytestmark = pytest.mark.slow

HARBOR = """
import pathlib, sys
from harbor.models.trajectories import Trajectory
for file in sorted(pathlib.Path(sys.argv[1]).rglob("*.json")):
    print(len(Trajectory.model_validate_json(file.read_bytes()).steps))
"""
DATASETS = """
import datasets, json, sys
cache, *files = sys.argv[1:]
for file in files:
    kind = "parquet" if file.endswith(".parquet") else "json"
    print(json.dumps(list(datasets.load_dataset(kind, data_files=file, split="train", cache_dir=cache))))
"""


def test_harbors_model_accepts_our_files(toy, tmp_path):
    envdeploy.run(toy, "oracle", out=tmp_path / "a")
    shutil.copy(SAMPLE, tmp_path / "b.json")
    stored(tmp_path / "c", episode(ending="fault", fault="x"))
    stored(tmp_path / "d", episode(step("a", record={"logprobs": [None], "prompt_token_ids": "no", "model": 3})))
    assert venvs.run("harbor", HARBOR, tmp_path).split() == ["3", "5", "1", "2"]


def test_datasets_gives_back_exactly_the_rows_that_were_exported(tmp_path):
    """More than the 10 MB from which it guesses the columns, with the unusual rows last."""
    episodes = [
        episode(step("ls", output="x" * 100_000), step(f"c{won}", won), submit(), seed=seed)
        for seed in range(120)
        for won in (0, 1)
    ]
    chat = Chat(kept=0, added=[{"role": "user", "content": "2020-01-01"}, {"role": "assistant", "content": "42"}])
    patch = step("", 1, tool="patch", arguments={"diff": "--- a"})
    episodes += [episode(patch, submit(n=[1, "é"]), seed=500), episode(submit(success=False), seed=500)]
    episodes += [episode(step("a", 1, chat=chat), submit(), seed=501)]
    folder = stored(tmp_path / "episodes", *episodes)
    files = []
    for export in (export_sft, export_dpo):
        for suffix in ("jsonl", "parquet"):
            files.append(tmp_path / f"{export.__name__}.{suffix}")
            export(read_episodes([folder]), files[-1])
    for file, loaded in zip(files, venvs.run("harbor", DATASETS, tmp_path / "cache", *files).splitlines(), strict=True):
        expected = [json.loads(line) for line in file.with_suffix(".jsonl").read_text().splitlines()]
        rows = json.loads(loaded)
        assert len(rows) == len(expected) > 120
        by_episode = {row["episode"]: row for row in expected}
        for row in rows:
            assert row == by_episode.pop(row["episode"]), file.name
