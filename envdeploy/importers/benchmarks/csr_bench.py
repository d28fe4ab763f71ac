"""CSR-Bench: a list of repositories and their commits. It has no verifier, so its tasks have no milestones."""

from pathlib import Path

from envdeploy.errors import UsageError
from envdeploy.importers.reading import Problems, commit_of, find_file, read_json, read_text, repository_of
from envdeploy.importers.task_writer import Draft

_FOLDERS = ("", "data/meta/", "meta/")
_INSTRUCTION = """\
The research repository {repository} is in the directory where your shell starts. Read its README, and get it to run.

Work through these stages in order, and pass over any that the repository does not have:

1. `setup`: install it, and all that it depends on.
2. `download`: fetch the data, checkpoints and weights that it needs.
3. `training`: run its training.
4. `inference`: run its inference or its demonstration.
5. `evaluation`: run its tests or its evaluation.

Begin each command that does a stage's work with a line that names the stage, such as `# stage: setup`. Commands that
only look around get no such line. A command may take five minutes, so choose small settings. When one fails, find the
cause and mend it, or go on to the next. Submit when you have done what can be done.
"""


def read(path: Path) -> list[Draft]:
    """`path` is a checkout, the folder of the list and the commits, or either file."""
    listing, pins = _find(path, "*SRBench*.txt", listing=True), _find(path, "*commit_ids*.json", listing=False)
    if pins is None:
        raise UsageError(f"{path}: CSRBench100_commit_ids.json, which pins the repositories, is not here.")
    drafts = _pinned(pins)
    if listing is None or path == pins:
        return drafts
    by_repository = {draft.config["metadata"]["repository"].casefold(): draft for draft in drafts}
    chosen = {}
    with Problems() as problems:
        for number, line in enumerate(read_text(listing).split("\n"), start=1):
            with problems.at(f"{listing}, line {number}"):
                if (url := line.strip().strip(',;"')) and not url.startswith("#"):
                    key = repository_of(url)[1].casefold()
                    if key not in by_repository:
                        raise UsageError(f"{pins.name} has no commit for {url}")
                    chosen[key] = by_repository[key]
    return list(chosen.values())


def _find(path: Path, pattern: str, *, listing: bool) -> Path | None:
    if path.is_file() and (path.suffix.lower() != ".json") == listing:
        return path
    return find_file(path, *(folder + pattern for folder in _FOLDERS))


def _pinned(file: Path) -> list[Draft]:
    pins = read_json(file)
    if not isinstance(pins, dict):
        raise UsageError(f"{file}: must be an object that gives [commit, branch] for each repository's URL.")
    drafts = []
    with Problems() as problems:
        for address, pin in pins.items():
            with problems.at(place := f"{file}, {address}"):
                url, repository = repository_of(address)
                parts = dict(zip(("commit", "branch"), pin if isinstance(pin, list) else [pin], strict=False))
                name = repository.partition("/")[2]
                config = {
                    "network": "open",
                    "workspace": f"/workspace/{name}",
                    "source": {"git": url, "commit": commit_of(parts, "commit")},
                    "limits": {"steps": 200, "seconds": 200 * 300, "command_seconds": 300, "disk_mb": 65536},
                    "metadata": {"repository": repository, "branch": str(parts.get("branch") or "").strip() or None},
                }
                instruction = _INSTRUCTION.format(repository=repository)
                drafts.append(Draft(name, place, config, {"instruction.md": instruction}))
    return drafts
