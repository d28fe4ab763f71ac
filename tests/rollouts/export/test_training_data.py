import json

import pyarrow.parquet as pq
import pytest

from envdeploy.errors import UsageError
from envdeploy.rollouts.export.training_data import export_dpo, export_sft
from envdeploy.rollouts.storage.episodes import Chat
from envdeploy.rollouts.storage.store import read_episodes
from tests.rollouts.made_up import episode, step, stored, submit


@pytest.fixture
def rows(tmp_path):
    def export(exporter, *episodes, **options):
        out = tmp_path / "out.jsonl"
        count = exporter(read_episodes([stored(tmp_path / "episodes", *episodes)]), out, **options)
        found = [json.loads(line) for line in out.read_text().splitlines()]
        assert len(found) == count
        return found

    return export


def command(messages):
    (message,) = messages
    return message["tool_calls"][0]["function"]["arguments"].get("command", "submit")


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def test_sft_is_a_chat_with_tool_calls_that_ends_with_the_agent(rows):
    patch = step("", 0.5, tool="patch", arguments={"diff": "--- a"}, output="patched", text="Fixing it.")
    (row,) = rows(export_sft, episode(patch, submit(0.5, x=1)))
    first = {"id": "call00001", "type": "function", "function": {"name": "patch", "arguments": {"diff": "--- a"}}}
    last = {"id": "call00002", "type": "function", "function": {"name": "submit", "arguments": {"answers": {"x": 1}}}}
    assert row["messages"] == [
        said("user", "Deploy alpha."),
        said("assistant", "Fixing it.", tool_calls=[first]),
        said("tool", "patched", tool_call_id="call00001", name="patch"),
        said("assistant", "", tool_calls=[last]),
    ]
    assert [tool["function"]["name"] for tool in row["tools"]] == ["shell", "patch", "submit"]


@pytest.mark.parametrize(("options", "scores"), [({}, [1]), ({"min_score": 0.5}, [0.5, 1])])
def test_sft_filters_by_score_and_never_takes_a_fault(rows, options, scores):
    unscored = [episode(submit(1), ending="fault", fault="x"), episode(step("a", 1), ending="unfinished")]
    found = rows(export_sft, *(episode(submit(score)) for score in (0, 0.5, 1)), *unscored, **options)
    assert sorted(row["score"] for row in found) == scores


def test_sft_uses_the_agents_own_messages_and_splits_where_it_dropped_some(rows):
    call = {"id": "x", "type": "function", "function": {"name": "sh", "arguments": '{"line": "ls"}'}}
    turns = [
        Chat(kept=0, added=[said("system", "S"), said("user", "U"), said("assistant", None, tool_calls=[call])]),
        Chat(kept=3, added=[said("tool", "T1"), said("assistant", "A2")]),
        Chat(kept=2, added=[said("user", "T2"), said("assistant", "A3")]),
    ]
    offered = [{"type": "function", "function": {"name": "sh"}}]
    first, second = rows(export_sft, episode(*(step("a", chat=chat) for chat in turns), submit(1), tools=offered))
    assert [message["content"] for message in first["messages"]] == ["S", "U", "", "T1", "A2"]
    assert first["messages"][2]["tool_calls"][0]["function"]["arguments"] == {"line": "ls"}
    assert [message["content"] for message in second["messages"]] == ["S", "U", "T2", "A3"]
    assert first["tools"] == offered


def test_a_pair_is_one_turn_each_on_the_shared_prefix(rows):
    (row,) = rows(
        export_dpo,
        episode(step("ls"), step("slow start"), step("finish", 1), submit()),
        episode(step("ls", inherited=True), step("quick win", 0.25), submit()),
    )
    assert [message["role"] for message in row["prompt"]] == ["user", "assistant", "tool"]
    assert (command(row["chosen"]), command(row["rejected"]), row["margin"]) == ("slow start", "quick win", 0.75)


def test_an_action_is_worth_the_mean_of_what_followed(rows):
    found = rows(
        export_dpo,
        episode(step("gamble"), step("win", 1), submit()),
        episode(step("gamble"), step("lose"), submit()),
        episode(step("steady", 0.75), submit()),
    )
    assert {(command(row["chosen"]), command(row["rejected"])) for row in found} == {
        ("steady", "gamble"),
        ("win", "lose"),
    }


def test_branches_of_a_search_are_compared_by_their_one_step(rows):
    (row,) = rows(export_dpo, episode(step("kept"), submit(1)), episode(step("tried", 0.5), ending="unfinished"))
    assert (command(row["chosen"]), row["margin"]) == ("tried", 0.5)


def test_a_pair_uses_the_recorded_messages_even_when_a_better_branch_inherited_the_step(rows):
    def chat(reply):
        return Chat(kept=0, added=[said("user", "U"), said("assistant", reply)])

    found = rows(
        export_dpo,
        episode(step("a", chat=chat("run a")), submit(0.5)),
        episode(step("a", inherited=True), step("more", 1), submit()),
        episode(step("b", chat=chat("run b")), submit()),
    )
    (row,) = [row for row in found if len(row["prompt"]) == 1]
    assert (row["chosen"], row["rejected"]) == ([said("assistant", "run a")], [said("assistant", "run b")])
    assert row["tools"] == []


@pytest.mark.parametrize(
    "other",
    [
        episode(step("bad"), submit(), seed=1),
        episode(step("bad"), submit(), task="beta"),
        episode(step("bad"), submit(), options={"max_steps": 3}),
        episode(step("bad"), ending="fault", fault="x"),
        episode(step("as good", 1), submit()),
        episode(step("good"), submit()),
    ],
    ids=["seed", "task", "options", "fault", "tie", "same actions"],
)
def test_what_is_no_pair(rows, other, tmp_path):
    with pytest.raises(UsageError, match="no pairs"):
        rows(export_dpo, episode(step("good", 1), submit()), other)
    assert [path.name for path in tmp_path.iterdir()] == ["episodes"]


def test_parquet_holds_the_same_rows(rows, tmp_path):
    expected = rows(export_sft, *(episode(step(f"é{n}"), submit(1, n=n), seed=2**70 + n) for n in range(260)))
    export_sft(read_episodes([tmp_path / "episodes"]), tmp_path / "out.parquet")
    assert [
        {**row, **{name: [json.loads(item) for item in row[name]] for name in ("messages", "tools")}}
        for row in pq.read_table(tmp_path / "out.parquet").to_pylist()
    ] == expected


def test_an_unknown_file_type_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.jsonl or \.parquet"):
        export_sft([], tmp_path / "out.csv")
