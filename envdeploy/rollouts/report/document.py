"""The report: the numbers of one or more runs, and one HTML page that holds them and every episode."""

import base64
import gzip
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import jinja2

from envdeploy.errors import UsageError
from envdeploy.rollouts.metrics.ablation import titles
from envdeploy.rollouts.metrics.summary import EpisodeStats, Summary, score_curve, summarize
from envdeploy.rollouts.report import plots
from envdeploy.rollouts.storage.chat import action_text
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.rollouts.storage.store import Warn, issue_warning, read_episodes
from envdeploy.writing import replacing

_PAGE = Path(__file__).with_name("page")
_CHUNK_BYTES = 1 << 20


@dataclass
class Run:
    """The episodes of one folder."""

    folder: Path
    name: str = ""
    agents: set[str] = field(default_factory=set)
    digests: list[EpisodeStats] = field(default_factory=list)

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.digests)


def report(
    folders: Iterable[str | os.PathLike[str]], page: Path | None = None, warn: Warn = issue_warning
) -> list[Run]:
    """Read the episodes once, and write the page if one is asked for. Each folder that holds episodes is a run."""
    runs: dict[Path, Run] = {}
    numbers: dict[Path, int] = {}
    damaged: list[str] = []

    def note(message: str) -> None:
        damaged.append(message)
        warn(message)

    with tempfile.TemporaryFile("w+") as spool:
        library = _Library(spool)
        for path, episode in read_episodes(folders, note):
            folder = path.parent.absolute()
            run = runs.setdefault(folder, Run(folder))
            model = episode.agent.options.get("model")
            run.agents.add(f"{episode.agent.name} ({model})" if model else episode.agent.name)
            run.digests.append(EpisodeStats.of(episode))
            if page:
                library.add(numbers.setdefault(folder, len(numbers)), path, episode)
        if not runs:
            raise UsageError("None of the files is an episode that can be read.")
        _name(list(runs.values()))
        if page:
            _write_page(page, list(runs.values()), library, damaged)
    return list(runs.values())


class _Library:
    """The episodes' steps, in compressed chunks that the page unpacks only when one of theirs is opened."""

    def __init__(self, spool: IO[str]) -> None:
        self.index: list[list[Any]] = []
        self._spool = spool
        self._chunk: list[str] = []
        self._size = self._sealed = 0

    def add(self, run: int, path: Path, episode: Episode) -> None:
        origin = episode.provenance
        place = [self._sealed, len(self._chunk)]
        # Seeds go as text, since JavaScript rounds large integers.
        self.index.append(
            [run, origin.task, str(origin.seed), _outcome(episode), round(episode.score, 3), len(episode.steps), *place]
        )
        self._chunk.append(json.dumps(_readable(path, episode)))
        self._size += len(self._chunk[-1])
        if self._size > _CHUNK_BYTES:
            self._seal()

    def chunks(self) -> Iterator[str]:
        self._seal()
        self._spool.seek(0)
        return (line.rstrip("\n") for line in self._spool)

    def _seal(self) -> None:
        packed = gzip.compress(f"[{','.join(self._chunk)}]".encode(), compresslevel=6, mtime=0)
        self._spool.write(base64.b64encode(packed).decode() + "\n")
        self._chunk, self._size, self._sealed = [], 0, self._sealed + 1


def _outcome(episode: Episode) -> str:
    if not episode.scored:
        return "unscored" if episode.finished else episode.ending
    if episode.success:
        return "success"
    return "false claim" if episode.false_claim else "limit" if episode.ending == "limit" else "gave up"


def _readable(path: Path, episode: Episode) -> dict[str, Any]:
    shown = {"output", "exit_code", "reward", "score", "milestones", "timed_out", "inherited", "cache_misses"}
    return {
        "file": path.name,
        "variant": getattr(episode.provenance, "variant", None),
        **episode.model_dump(include={"prompt", "fault", "seconds", "milestones"}),
        "steps": [
            {
                **step.model_dump(include=shown),
                "tool": step.tool,
                "action": action_text(step),
                "said": step.text or _last_reply(step.chat.added if step.chat else ()),
                "role": " · ".join(str(step.record[key]) for key in ("stage", "level") if key in step.record),
                "seconds": round(step.command_seconds, 3),
            }
            for step in episode.steps
        ],
    }


def _last_reply(messages: Sequence[dict[str, Any]]) -> str:
    content = messages[-1].get("content") if messages and messages[-1].get("role") == "assistant" else None
    return content if isinstance(content, str) else ""


def _name(runs: Sequence[Run]) -> None:
    """Name each run by as much of its path as tells it from the others."""
    for depth in range(1, max(len(run.folder.parts) for run in runs) + 1):
        names = [str(Path(*Path(os.path.normpath(run.folder)).parts[-depth:])) for run in runs]
        if len(set(names)) == len(names):
            break
    for run, name in zip(runs, names, strict=True):
        run.name = name


def _write_page(path: Path, runs: Sequence[Run], library: _Library, damaged: Sequence[str]) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    script = (_PAGE / "episodes.js").read_text(encoding="utf-8")
    summaries = [run.summary for run in runs]
    curves = [score_curve(run.digests) for run in runs]
    longest = max(map(len, curves))
    curves = [curve + curve[-1:] * (longest - len(curve)) if len(curve) > 1 else [] for curve in curves]
    levels = titles(row for summary in summaries for row in summary.ablation.values())
    pieces = templates.get_template("report.html").generate(
        runs=runs,
        stage_plot=plots.bars([summary.stages for summary in summaries]),
        pass_plot=plots.lines([summary.pass_at_k for summary in summaries], logarithmic=True),
        score_plot=plots.lines([dict(enumerate(curve)) for curve in curves]),
        levels=levels,
        ablation_plots=[plots.ablation(summary.ablation, list(levels)) for summary in summaries],
        frame=plots.FRAME,
        domains=sorted({name for summary in summaries for name in summary.domains}),
        tasks=sorted({name for summary in summaries for name in summary.tasks}),
        damaged=damaged,
        listing={"runs": [run.name for run in runs], "episodes": library.index},
        chunks=library.chunks(),
        style=(_PAGE / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pieces)
