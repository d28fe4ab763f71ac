"""DeployBench: papers.csv and mytasks/. This follows its README and its paper. What they leave open is an option."""

import contextlib
import json
import os
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from shlex import join, quote
from typing import Any

from envdeploy.errors import UsageError
from envdeploy.importers.hidden import add_solution, read_file, read_tree, script, verifier_files
from envdeploy.importers.reading import Problems, count_of, find_file, flag_of, read_json, text_of
from envdeploy.importers.tables import read_table
from envdeploy.importers.task_writer import Draft, check_name

_FLAGS = ("pre2020", "gpu", "qemu", "needs_external_artifact", "patch_code")
_WORDS = ("difficulty", "type")
_COLUMNS = ("paper_title", "agent_time", "main_language", *_WORDS, *_FLAGS)
_CODE = ("code.zip", "code.tar.gz", "code")
_REFERENCE = "setup_reference.sh"
_CHECKS = ("verify.sh", "task_parser.py")
_DESKTOP = "/home/vm/Desktop"
_INSTRUCTION = """\
Deploy the research artifact "{title}" on this machine. {material}

Install what it needs, build it, fetch its data, and mend what time has broken, until the experiments that its authors
describe can be run. You have {minutes:g} minutes in all, and sudo needs no password.

Keep all the project's files in the directory where your shell starts. Do not use Docker, conda or uv: a Python
environment must be a venv in env/ there. Use a virtual machine only if the artifact cannot run without one, and keep it
in vm/. If there is a GPU and the artifact can use it, it must.

After you submit, a hidden script runs a small experiment from the paper and checks what that produces. It starts in a
new shell, which has none of the variables that you exported.
"""


@dataclass(frozen=True)
class _Unknowns:
    """What the user may know better. None leaves it to the task's files."""

    code: str | None
    user: str
    workspace: str | None
    parser_command: str
    verdict_file: str | None
    judge: str
    verify_seconds: int | None


def read(
    path: Path,
    *,
    code: str | None = None,
    user: str = "vm",
    workspace: str | None = None,
    parser_command: str = 'python3 "$TASK_DIR/task_parser.py" output.log',
    verdict_file: str | None = None,
    verdict_key: str | None = None,
    verdict_pass: str | None = None,
    verify_seconds: int | None = None,
) -> list[Draft]:
    """`path` is a checkout, or its papers.csv."""
    index = path if path.is_file() else find_file(path, "papers.csv")
    if index is None:
        raise UsageError(f"{path} has no papers.csv.")
    tasks = index.parent / "mytasks"
    if not tasks.is_dir():
        raise UsageError(f"{tasks} is missing. It holds a folder for each row of {index.name}.")
    judge = ["python3", "/judge/verdict.py"]
    judge += [f"--key={verdict_key}"] * bool(verdict_key) + [f"--passing={verdict_pass}"] * (verdict_pass is not None)
    unknowns = _Unknowns(code, user, workspace, parser_command, verdict_file, join(judge), verify_seconds)
    drafts = []
    with Problems() as problems:
        for place, row in read_table(index, ["task_name"], _COLUMNS):
            with problems.at(place):
                drafts.append(_draft(place, row, tasks / check_name(text_of(row, "task_name")), unknowns))
    return drafts


def _draft(place: str, row: Mapping[str, str], folder: Path, unknowns: _Unknowns) -> Draft:
    metadata: dict[str, Any] = {name: cell for name, cell in row.items() if cell}
    metadata |= {name: flag_of(row, name) for name in _FLAGS} | {"agent_time": count_of(row, "agent_time")}
    metadata |= {name: row[name].lower() for name in _WORDS if row.get(name)}
    if missing := [name for name in _CHECKS if not (folder / name).is_file()]:
        raise UsageError(f"{folder} {f'lacks {missing[0]}' if folder.is_dir() else 'does not exist'}")
    settings, seconds, verify_seconds, gpus = _settings(folder / "task.json")
    notes = []
    for name, ours, theirs in (("agent_time", seconds, metadata["agent_time"]), ("gpu", gpus, metadata["gpu"])):
        if None not in (ours, theirs) and (bool(ours) if name == "gpu" else ours) != theirs:
            notes.append(f"task.json and the table disagree on {name}. task.json is followed.")
    seconds, gpus = seconds or metadata["agent_time"], int(bool(metadata["gpu"])) if gpus is None else gpus
    if seconds is None:
        raise UsageError(f"agent_time is missing, here and in {folder / 'task.json'}")
    code = _find_code(folder, settings, unknowns.code)
    papers = [file for file in sorted(folder.iterdir()) if re.fullmatch(r"(?i).+\.pdf|paper\.(md|txt|tex)", file.name)]
    scripts = "\n".join(_text(folder / name) for name in (*_CHECKS, _REFERENCE))
    workspace = unknowns.workspace or _named_workspace(f"{scripts}\n{json.dumps(settings)}", folder.name)
    code_folder = _named_code_folder(scripts, workspace, code) if code else ""
    config: dict[str, Any] = {
        "image": "cuda" if gpus else "qemu" if metadata["qemu"] else "cpu",
        "network": "open",
        "verify": "live",
        "check_variables": "start",
        "workspace": workspace,
        "user": unknowns.user,
        "source": code and {"path": "source" if code.is_dir() else f"source{''.join(code.suffixes[-2:])}"},
        "assets": [{"path": f"paper/{paper.name}"} for paper in papers] or None,
        "limits": {
            "steps": 500,
            **dict.fromkeys(("seconds", "command_seconds", "wall_seconds"), seconds),
            "disk_mb": 65536,
            "gpus": gpus,
            "qemu": bool(metadata["qemu"]),
        },
        "milestones": [
            {
                "name": "verified",
                "stage": "evaluation",
                "seconds": (verify_seconds or 3600) if unknowns.verify_seconds is None else unknowns.verify_seconds,
                "run": join(["bash", "/verifier/run.sh", unknowns.parser_command, unknowns.verdict_file or ""]),
                "judge": unknowns.judge,
            }
        ],
        "metadata": metadata | {"task_json": settings},
    }
    draft = Draft(folder.name, place, config, {f"paper/{paper.name}": paper for paper in papers}, notes)
    where = f"{code_folder}/ in " * bool(code_folder) + "the directory where your shell starts" if code else None
    draft.files["instruction.md"] = _instruction(
        row.get("paper_title") or folder.name, seconds, where, papers, settings
    )
    draft.files["prepare.sh"] = (
        f"user={quote(unknowns.user.partition(':')[0])} code_folder={quote(code_folder)}\n"
        f"papers=({join(f'/assets/{paper.name}' for paper in papers)})\n{script('deploybench_prepare.sh')}"
    )
    if code:
        draft.files[config["source"]["path"]] = code
    else:
        notes.append("no code was found, so the workspace is empty. Say where it is with --code.")
    _add_scripts(draft, folder, {code, *papers})
    return draft


def _settings(file: Path) -> tuple[dict[str, Any], int | None, int | None, int | None]:
    """All that a task.json says, and among that the agent's seconds, the verifier's, and the GPUs."""
    settings = read_json(file) if file.exists() else {}
    try:
        if not isinstance(settings, dict):
            raise UsageError("must be an object")
        machine = re.fullmatch(r"(?:(\d{1,2})([cg])pu)?", str(settings.get("vm_type") or "").strip().lower())
        if not machine:
            raise UsageError(f"vm_type must be like 1cpu or 1gpu, not {settings['vm_type']!r:.80}")
        gpus = int(machine[1]) * (machine[2] == "g") if machine[0] else None
        return settings, count_of(settings, "agent_time"), count_of(settings, "verify_time"), gpus
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None


def _text(file: Path) -> str:
    return read_file(file).decode(errors="replace") if file.is_file() else ""


def _named_workspace(text: str, task: str) -> str:
    """The task's files name it by its absolute path, and two variants of a paper may share one."""
    named = Counter(re.findall(rf"{_DESKTOP}/(\w[\w.+-]*\w)", text))
    return f"{_DESKTOP}/{task if task in named or not named else named.most_common(1)[0][0]}"


def _named_code_folder(scripts: str, workspace: str, code: Path) -> str:
    """The folder in the workspace where the scripts expect the code, or nothing if they name none."""
    names = ["code"]
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(code) as archive:
        tops = {name.partition("/")[0] for name in archive.namelist()}
        if not all("/" in name for name in archive.namelist()) or len(tops) > 1:
            return ""  # It unpacks as it is.
        names = [*tops, *names]
    place = re.escape(workspace)
    variables = re.findall(rf"(\w+)=\S*{place}/?[}}\"']*\s", scripts)
    starts = "|".join([place, *(rf"\$\{{?{name}\}}?" for name in variables)])
    return next((name for name in names if re.search(rf"({starts})\"?/{re.escape(name)}(?![\w.-])", scripts)), "")


def _find_code(folder: Path, settings: Mapping[str, Any], pattern: str | None) -> Path | None:
    root = folder.parent.parent
    if pattern:
        path = root / Path(pattern.replace("{task}", folder.name)).expanduser()
        if not path.exists():
            raise UsageError(f"--code: {path} does not exist")
        return path
    # task.json holds paths, under keys that the README does not name.
    named = [value.strip() for value in settings.values() if isinstance(value, str) and value.strip().endswith(".zip")]
    places = [*(folder / name for name in _CODE), *(base / name for name in named for base in (folder, root))]
    return next((path for path in places if os.path.exists(path) and _is_inside(path, root)), None)


def _is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.abspath(path)).is_relative_to(os.path.abspath(root))


def _instruction(title: str, seconds: int, where: str | None, papers: list[Path], settings: Mapping[str, Any]) -> str:
    material = f"Its code is in {where}." if where else "You must fetch its code."
    if papers:
        material += f" The paper is {', '.join(f'/assets/{paper.name}' for paper in papers)}."
    text = _INSTRUCTION.format(title=title, material=material, minutes=round(seconds / 60, 1))
    hints = settings.get("deploy_prompt") or ""
    if isinstance(hints, list) and all(isinstance(hint, str) for hint in hints):
        hints = "\n".join(hints)
    hints = hints if isinstance(hints, str) else json.dumps(hints, indent=2, ensure_ascii=False)
    return f"{text}\n{hints.strip()}\n" if hints.strip() else text


def _add_scripts(draft: Draft, folder: Path, public: set[Path | None]) -> None:
    """Whatever else the folder holds is hidden, beside both the checks and the reference: either may need it."""
    others: dict[str, bytes] = {}
    for path in sorted(folder.iterdir()):
        if path not in public and path.name not in (*_CODE, _REFERENCE):
            files = read_tree(path, folder.parent.parent)
            others |= {posixpath.normpath(f"{path.name}/{name}"): data for name, data in files.items()}
    draft.files |= verifier_files("deploybench_run.sh", others)
    draft.files["judge/verdict.py"] = script("deploybench_verdict.py")
    if (folder / _REFERENCE).is_file():
        files = {name: data for name, data in others.items() if name not in (*_CHECKS, "task.json")}
        files[_REFERENCE] = read_file(folder / _REFERENCE)
        add_solution(draft, files, "/tmp/reference", f"bash /tmp/reference/{_REFERENCE}")
    else:
        draft.notes.append(f"there is no {_REFERENCE}, so there is no oracle.")
