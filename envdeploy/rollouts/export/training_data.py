"""Episodes as the data sets that TRL's SFT and DPO trainers take."""

import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from envdeploy.errors import UsageError
from envdeploy.rollouts.export.pairs import find_pairs
from envdeploy.rollouts.storage.chat import TOOLS, conversations, recorded_chat, spelled_out, tools_of
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.rollouts.storage.store import read_episode
from envdeploy.writing import replacing

Row = dict[str, Any]
Stored = Iterable[tuple[Path, Episode]]
_Shapes = defaultdict[tuple[str, ...], set[object]]
_CHAT_COLUMNS = ("messages", "prompt", "chosen", "rejected", "tools")


def export_sft(episodes: Stored, out: Path, min_score: float = 1) -> int:
    """Write the chats of the episodes that scored at least `min_score`, and return how many rows that made."""
    empty = f"No finished episode scored {min_score:g} or more, so there is nothing to export. Lower --min-score."
    return _write(_sft_rows(episodes, min_score), out, empty)


def export_dpo(episodes: Stored, out: Path, min_score: float = 0) -> int:
    """Write the pairs whose chosen action led to at least `min_score`, and return how many there are."""
    empty = (
        "There are no pairs to export. A pair needs two episodes of one task and seed that part ways and earn "
        f"different rewards, the better one scoring {min_score:g} or more. `envdeploy run --group 4` collects such."
    )
    return _write(_dpo_rows(episodes, min_score), out, empty)


def _sft_rows(episodes: Stored, min_score: float) -> Iterator[Row]:
    for _, episode in episodes:
        if episode.finished and _reaches(episode.score, min_score):
            for messages in conversations(episode):
                yield {"messages": messages, "tools": tools_of(episode, messages), **_origin(episode)}


def _dpo_rows(episodes: Stored, min_score: float) -> Iterator[Row]:
    for pair in find_pairs(episodes):
        if not _reaches(pair.chosen.best_score, min_score):
            continue
        better, worse, index = read_episode(pair.chosen.file), read_episode(pair.rejected.file), pair.chosen.index
        chosen, rejected = recorded_chat(better, index), recorded_chat(worse, index)
        if chosen and rejected and better.tools == worse.tools and chosen[-1] != rejected[-1]:
            tools = tools_of(better, [*chosen, *rejected])
        else:
            chosen, rejected, tools = spelled_out(better, index), spelled_out(worse, index), list(TOOLS)
        # One turn each: tool output inside a completion would count in the loss.
        yield {
            "prompt": chosen[:-1],
            "chosen": chosen[-1:],
            "rejected": rejected[-1:],
            "tools": tools,
            **_origin(better),
            "margin": pair.margin,
        }


def _reaches(score: float, least: float) -> bool:
    return score >= least - 1e-9


def _origin(episode: Episode) -> Row:
    # A seed that the env drew itself may not fit the 64 signed bits of a column of integers.
    origin = episode.provenance
    return {"task": origin.task, "seed": str(origin.seed), "episode": episode.id, "score": episode.score}


def _write(rows: Iterator[Row], out: Path, if_empty: str) -> int:
    writers = {".jsonl": _write_jsonl, ".parquet": _write_parquet}
    if out.suffix.lower() not in writers:
        raise UsageError(f"{out} should end in .jsonl or .parquet.")
    with replacing(out) as partial:
        count = writers[out.suffix.lower()](rows, partial)
        if not count:
            raise UsageError(if_empty)
    return count


def _write_jsonl(rows: Iterator[Row], path: Path) -> int:
    """Rows of a new shape go first: `datasets` guesses the columns from the start, and fails on a later surprise."""
    count = 0
    shapes: _Shapes = defaultdict(set)
    with path.open("w") as file, tempfile.TemporaryFile("w+", dir=path.parent) as rest:
        for row in rows:
            (file if _adds_shape(row, (), shapes) else rest).write(json.dumps(row) + "\n")
            count += 1
        rest.seek(0)
        shutil.copyfileobj(rest, file)
    return count


def _adds_shape(value: Any, place: tuple[str, ...], shapes: _Shapes) -> bool:
    known = shapes[place]
    before = len(known)
    # Two shapes in one place make it a column of JSON, which takes anything.
    if before > 1:
        return False
    if value is not None:
        known.add(frozenset(value) if isinstance(value, dict) else type(value))
    inner: Iterable[tuple[str, Any]] = value.items() if isinstance(value, dict) else ()
    if isinstance(value, list):
        inner = (("", item) for item in value)
    return len(known) - before + sum(_adds_shape(item, (*place, key), shapes) for key, item in inner) > 0


def _write_parquet(rows: Iterator[Row], path: Path) -> int:
    """Each message is a JSON value. A struct would give every call the arguments of every tool, as nulls."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def column(name: str, batch: list[Row]) -> Any:
        if name not in _CHAT_COLUMNS:
            return pa.array([row[name] for row in batch])
        texts = [[json.dumps(item) for item in row[name]] for row in batch]
        return pa.array(texts, pa.list_(pa.string())).cast(pa.list_(pa.json_()))

    tables = (
        pa.table({name: column(name, batch) for name in batch[0]})
        for batch in iter(lambda: list(islice(rows, 256)), [])
    )
    first = next(tables, None)
    if first is None:
        return 0
    count: int = len(first)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
            count += len(table)
    return count
