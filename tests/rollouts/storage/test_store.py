import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envdeploy.errors import SetupError, UsageError
from envdeploy.rollouts.storage.atif import from_atif, to_atif
from envdeploy.rollouts.storage.episodes import Chat, MilestoneResult, Usage, WrittenFile
from envdeploy.rollouts.storage.store import read_episode, read_episodes, write_episode
from tests.rollouts.made_up import episode, step, stored, submit

SAMPLE = Path(__file__).with_name("samples") / "format-1.json"


def test_format_1_opens_in_every_release():
    """The sample is never regenerated: users' folders hold files like it."""
    kept = read_episode(SAMPLE)
    assert (kept.provenance.task, kept.provenance.seed, kept.agent.name) == ("sample", 7, "scripted")
    assert (kept.ending, kept.score, kept.success, kept.total_reward) == ("submitted", 1, True, 1)
    assert [item.tool for item in kept.steps] == ["shell", "patch", "shell", "submit"]
    assert [item.inherited for item in kept.steps] == [True, False, False, False]
    assert kept.steps[1].written[0].text == "print(6 * 7)\n"
    assert (kept.steps[2].usage.prompt_tokens, kept.steps[2].record["logprobs"]) == (12, [-0.5, -0.25])
    assert kept.steps[2].chat.added[-1]["role"] == "assistant"
    assert kept.steps[3].arguments == {"answers": {"answer": 42}}
    assert (kept.milestones[1].metrics, kept.metadata) == ({"answer": 42}, {"domain": "arithmetic"})


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)
keys = st.sampled_from(["logprobs", "prompt_token_ids", "completion_token_ids", "stage", "model", "usage", "other"])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(), st.dictionaries(keys, values | st.lists(st.integers(), max_size=3)), st.booleans())
def test_a_file_gives_back_the_episode(text, record, with_usage):
    original = episode(
        step(text, 0.5, record=record, text=text, usage=Usage(prompt_tokens=1) if with_usage else None),
        step(
            "b", inherited=True, written=[WrittenFile(path="/a", text=text)], chat=Chat(kept=0, added=[{"role": text}])
        ),
        submit(0.5, answer=record),
        milestones=[MilestoneResult(name="m", stage="setup", metrics=record)],
    )
    assert from_atif(json.loads(json.dumps(to_atif(original)))) == original


def edited(change):
    document = to_atif(episode(step("a"), submit(1)))
    change(document)
    return json.dumps(document).encode()


DAMAGE = {
    "empty": (b"", "not whole JSON"),
    "cut": (edited(lambda document: None)[:300], "not whole JSON"),
    "binary": (bytes(range(128, 256)), "not whole JSON"),
    "nested": (b"[" * 100_000, "not whole JSON"),
    "foreign": (b'{"episodes": 3}', "not an episode"),
    "list": (b"[1]", "not an episode"),
    "newer": (edited(lambda document: document["extra"]["envdeploy"].update(format=2)), "upgrade envdeploy"),
    "score": (edited(lambda document: document["extra"]["envdeploy"].update(score="high")), "score: input should"),
    "nan": (edited(lambda document: document["extra"]["envdeploy"].update(score=float("nan"))), "finite"),
    "step-lost": (edited(lambda document: document["steps"].pop()), "steps are missing"),
    "no-call": (edited(lambda document: document["steps"][1].update(tool_calls=[])), "wrong shape"),
    "no-agent": (edited(lambda document: document.pop("agent")), "'agent' is missing"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_file_is_named_and_skipped(tmp_path, kind):
    content, reason = DAMAGE[kind]
    good = episode(submit(1))
    (stored(tmp_path, good) / "bad.json").write_bytes(content)
    warnings = []
    assert [found for _, found in read_episodes([tmp_path], warnings.append)] == [good]
    assert len(warnings) == 1 and "bad.json" in warnings[0] and reason in warnings[0]


def test_an_episode_that_is_reached_twice_counts_once(tmp_path):
    same = episode(submit(1))
    stored(tmp_path / "a", same), stored(tmp_path / "copy", same)
    assert len(list(read_episodes([tmp_path, tmp_path / "a"]))) == 1


@pytest.mark.parametrize(("name", "reason"), [("absent", "does not exist"), ("", "holds no episodes")])
def test_a_folder_without_episodes_is_an_error(tmp_path, name, reason):
    with pytest.raises(UsageError, match=reason):
        list(read_episodes([tmp_path / name]))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    old = episode(submit(1))
    write_episode(tmp_path / "one.json", old)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SetupError, match=r"one\.json: No space left"):
        write_episode(tmp_path / "one.json", episode(submit()))
    assert os.listdir(tmp_path) == ["one.json"]
    assert read_episode(tmp_path / "one.json") == old
