"""CORE-Bench: questions about the results of Code Ocean capsules, at three levels."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from envdeploy.errors import UsageError
from envdeploy.importers.hidden import script
from envdeploy.importers.reading import Problems, find_file, flag_of, read_json, text_of
from envdeploy.importers.task_writer import Content, Draft

LEVELS = ("easy", "medium", "hard")

_CAPSULES = "https://corebench.cs.princeton.edu/capsules"
_SECONDS = 8100
# Not `source.remove`, which refuses a name that matches nothing: a capsule need not have each of these.
_EMPTY_RESULTS = "rm -rf results\nmkdir results\n"
_REMOVE_RECIPE = "rm -rf REPRODUCING.md environment code/run code/run.sh\n"
_PREPARE = {"easy": _REMOVE_RECIPE, "medium": _EMPTY_RESULTS, "hard": _EMPTY_RESULTS + _REMOVE_RECIPE}
_WORK = {
    "easy": "Its code has been run, and what that wrote is in `results/`. Read the answers there; do not run it.",
    "medium": (
        "`results/` is empty. `REPRODUCING.md` says how to run the capsule with Docker. Where no Docker engine can "
        "run, do by hand what `environment/Dockerfile` and the run script in `code/` would do.\n\n{prompt}"
    ),
    "hard": "`results/` is empty. Find out from its README what it needs, install that, and run it.\n\n{prompt}",
}
_INSTRUCTION = """\
The directory where your shell starts holds the code and data of the paper "{title}".
{work}

Then answer these questions. A question that starts with `fig` is about a figure.

{questions}

Save that object as `report.json` in the starting directory, with the same keys and your answers in place of null, and
submit. Or give it after `submit`. Give a number with all its digits and no unit, and a name just as it is written.
"""
_NO_DOCKER = (
    "upstream gives this level a privileged container with Docker in it. A sandbox here cannot run Docker, so the "
    "agent must follow the Dockerfile by hand, and scores are not comparable."
)
_UNPINNED = "the capsule is downloaded at the first reset, with no hash to check. --capsules takes your own copies."


def read(path: Path, *, level: Sequence[str] = LEVELS, capsules: Path | None = None) -> list[Draft]:
    """`path` is a checkout, its dataset folder, or one JSON file. `capsules` has them as folders or archives."""
    levels = [
        name.strip().lower().removeprefix("codeocean_") for name in ([level] if isinstance(level, str) else level)
    ]
    if unknown := set(levels) - set(LEVELS):
        raise UsageError(f"--level must be {', '.join(LEVELS[:-1])} or {LEVELS[-1]}, not {min(unknown)!r}.")
    if capsules is not None and not Path(capsules).is_dir():
        raise UsageError(f"--capsules: {capsules} is not a folder.")
    drafts = []
    with Problems() as problems:
        for file in _files(path):
            records = read_json(file)
            for number, record in enumerate(records if isinstance(records, list) else [records], start=1):
                with problems.at(place := f"{file}, item {number}"):
                    if not isinstance(record, dict):
                        raise UsageError("a capsule must be an object")
                    folder = Path(capsules or file.parent)
                    drafts += [_draft(record, place, each, file, folder) for each in LEVELS if each in levels]
    return drafts


def answer_key(runs: Any) -> dict[str, dict[str, Any]]:
    """For each question, what the judge accepts: `between` two numbers, a `list`, or a `text`."""
    if not (isinstance(runs, list) and runs and runs[0] and all(isinstance(run, dict) for run in runs)):
        raise UsageError("results must be a list with an object of answers for each reference run")
    key: dict[str, dict[str, Any]] = {}
    for question, first in runs[0].items():
        values = [run.get(question) for run in runs]
        if isinstance(first, int | float):
            key[question] = {"between": _prediction_interval(question, values)}
        elif isinstance(first, str | list):
            # Only the first run counts here, so numbers that were saved as text would lose their interval unnoticed.
            if any(value != first and (_is_number(first) or type(value) is not type(first)) for value in values):
                raise UsageError(f"the answers to {question!r} must be all numbers or all words, not {values!r:.120}")
            key[question] = {"text" if isinstance(first, str) else "list": first}
        else:
            raise UsageError(f"the answer to {question!r} must be a number, a text or a list, not {first!r:.80}")
    return key


def t_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t, by bisection on the finite series of its distribution."""

    def central_mass(angle: float) -> float:
        odd, cosine = freedom % 2, math.cos(angle)
        term, series = cosine**odd, 0.0
        for power in range(odd, freedom - 1, 2):
            series += term
            term *= cosine**2 * (power + 1) / (power + 2)
        return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series

    low, high = 0.0, math.pi / 2
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if central_mass(middle) < 0.95 else (low, middle)
    return math.sqrt(freedom) * math.tan(middle)


def _is_number(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*%?\s*", text))


def _prediction_interval(question: str, values: list[Any]) -> list[float]:
    numbers = all(isinstance(value, int | float) and abs(value) < 1e150 for value in values)
    if len(values) < 2 or not numbers:
        raise UsageError(f"{question!r} needs a finite number from each of two or more runs, not {values!r:.120}")
    # NumPy, in upstream's order of operations: where all runs agree, rounding alone decides the interval's width.
    mean, deviation = float(np.mean(values)), float(np.std(values, ddof=1))
    half = t_quantile(len(values) - 1) * deviation * math.sqrt(1 + 1 / len(values))
    return [mean - half, mean + half]


def _files(path: Path) -> list[Path]:
    if path.suffix == ".gpg":
        raise UsageError(f"{path} is encrypted. Decrypt it as CORE-Bench's README says, and give the JSON file.")
    if path.is_file():
        return [path]
    folders = ("", "dataset/", "benchmark/dataset/")
    found = [find_file(path, *(f"{folder}core_{split}.json" for folder in folders)) for split in ("train", "test")]
    if not any(found):
        raise UsageError(f"{path} has neither core_train.json nor a decrypted core_test.json.")
    return [file for file in found if file]


def _draft(record: Mapping[str, Any], place: str, level: str, file: Path, capsules: Path) -> Draft:
    capsule, key = text_of(record, "capsule_id"), answer_key(record.get("results"))
    if not re.fullmatch(r"\w[\w.-]*", capsule):
        raise UsageError(f"capsule_id must be like capsule-1234567, not {capsule!r:.80}")
    counts = {"written": sum("fig" not in each for each in key), "figure": sum("fig" in each for each in key)}
    gpus = int(level != "easy" and (flag_of(record, "gpu") or _mentions_gpu(capsules / capsule / "REPRODUCING.md")))
    given = {name: value for name, value in record.items() if name not in ("results", "task_prompt", "gpu")}
    split = re.search("train|test", file.name.lower())
    config: dict[str, Any] = {
        "image": "cuda" if gpus else "cpu",
        "network": "packages" if level == "easy" else "open",
        **_capsule(capsule, capsules),
        "limits": {
            "steps": 500,
            **dict.fromkeys(("seconds", "command_seconds", "wall_seconds"), _SECONDS),
            "disk_mb": 65536,
            "gpus": gpus,
        },
        "milestones": [
            {
                "name": f"{kind}-answers",
                "stage": "evaluation",
                "when": "end",
                "weight": count,
                "run": "[[ ! -f report.json ]] || cat report.json",
                "judge": f"python3 /judge/grade.py {kind}",
            }
            for kind, count in counts.items()
            if count
        ],
        "metadata": {
            **{name: value.strip() if isinstance(value, str) else value for name, value in given.items()},
            "domain": str(record.get("field") or "").strip() or None,
            "level": level,
            "split": split and split[0],
            **{f"{kind}_questions": count for kind, count in counts.items()},
        },
    }
    instruction = _INSTRUCTION.format(
        title=text_of(record, "capsule_title"),
        work=_WORK[level].format(prompt=text_of(record, "task_prompt")),
        questions=json.dumps(dict.fromkeys(key), indent=2, ensure_ascii=False),
    )
    files: dict[str, Content] = {
        "instruction.md": instruction,
        "prepare.sh": _PREPARE[level],
        "judge/grade.py": script("core_grade.py"),
        "judge/answers.json": json.dumps(key, indent=2) + "\n",
    }
    notes = [_NO_DOCKER] * (level == "medium") + [_UNPINNED] * ("url" in config.get("source", ()))
    if any(_is_number(accepted.get("text")) for accepted in key.values()):
        notes.append("a number is saved as text. As upstream, it is then compared as text, with no interval.")
    return Draft(f"{capsule}-{level}", place, config, files, notes)


def _capsule(capsule: str, folder: Path) -> dict[str, Any]:
    """A local copy is used where it lies, since three tasks share it and it may hold gigabytes."""
    if (folder / capsule).is_dir():
        # As a source, it would lose what its .gitignore names, and that is often data/ and results/.
        return {"assets": [{"path": str((folder / capsule).resolve()), "to": "/workspace"}]}
    if archive := find_file(folder, *(f"{capsule}.{ending}" for ending in ("tar.gz", "tgz", "tar", "zip"))):
        return {"source": {"path": str(archive.resolve())}}
    return {"source": {"url": f"{_CAPSULES}/{capsule}.tar.gz", "unpinned": True}}


def _mentions_gpu(file: Path) -> bool:
    return file.is_file() and b"gpu" in file.read_bytes()
