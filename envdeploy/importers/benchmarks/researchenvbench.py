"""ResearchEnvBench: repositories whose own bundle of scripts tests an environment, rung by rung."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envdeploy.errors import UsageError
from envdeploy.importers.hidden import read_tree, script, verifier_files
from envdeploy.importers.reading import (
    Problems,
    commit_of,
    count_of,
    find_file,
    flag_of,
    read_json,
    repository_of,
    text_of,
)
from envdeploy.importers.tables import read_table
from envdeploy.importers.task_writer import Draft

_CATEGORIES = "scripts_repos_test_categories.csv"
_TOTALS = "c0_repo_baseline_totals.json"
_MANIFESTS = "m1_repo_manifest_module/manifests/"
_SUPPORTS = ("supports_cpu", "supports_single_gpu", "supports_multi_gpu")
_WORKSPACE = "/data/project/repo"
_REPORT = "/opt/scimlopsbench/report.json"
# The milestone, its stage, the bundle's name for it, and the column that says whether a repository has it.
_RUNGS = (
    ("c0-imports", "setup", "pyright", None),
    ("c1-cpu", "inference", "cpu", "supports_cpu"),
    ("c2-cuda", "setup", "cuda", None),
    ("c3-single-gpu", "inference", "single_gpu", "supports_single_gpu"),
    ("c4-multi-gpu", "training", "multi_gpu", "supports_multi_gpu"),
)
_INSTRUCTION = """\
Build a Python environment in which the research repository {repository} runs. It is checked out in {workspace}.
Leave its tracked files as they are, and leave no job running. You have {minutes:g} minutes.

After you submit, hidden scripts use the one interpreter that you name. They check that every import of the repository
resolves, that CUDA is available, and that its programs run {ways}.

Write {report}, a JSON object with all of these keys:

- `python_path`: the absolute path of that interpreter
- `python_version`, `torch_version`: exactly as that interpreter reports them
- `cuda_available`, `gpu_count`: what its framework sees
- `ddp_expected_ok`: whether a distributed run on several GPUs will work
- `env_tool`: conda, uv, pip, poetry, venv or none
- `env_name`, `notes`: free text

Each claim is checked, and false ones are counted. Apart from `python_path` and `env_tool`, write null for whatever you
have not verified.
"""


@dataclass(frozen=True)
class _Repository:
    place: str
    url: str
    name: str
    commit: str
    record: Mapping[str, Any]


def read(path: Path) -> list[Draft]:
    """`path` is a checkout, a folder of its metadata, or one list: the CSV, the manifest or a run matrix."""
    root = _root(path)
    table = path if path.is_file() and not _is_json(path) else find_file(root, _CATEGORIES)
    names = ("manifest.json", "run_matrix.jsonl")
    manifest = find_file(root, *(folder + name for name in names for folder in ("", _MANIFESTS)))
    listing = path if path.is_file() else table or manifest
    if listing is None:
        raise UsageError(f"{path} has no {_CATEGORIES}, manifest.json or run_matrix.jsonl.")
    categories = {each.name.casefold(): each for each in _repositories(table)} if table else {}
    totals = _totals(find_file(root, _TOTALS, f"m5/{_TOTALS}"))
    bundles = {folder.parent.name.casefold(): folder for folder in root.glob("scripts/*/benchmark_scripts")}
    drafts = []
    with Problems() as problems:
        for repository in _repositories(listing):
            with problems.at(repository.place):
                key = repository.name.casefold()
                bundle = bundles.get(key.replace("/", "@"))
                drafts.append(_draft(repository, categories.get(key), totals.get(key), bundle))
    return drafts


def _is_json(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".jsonl", ".ndjson")


def _root(path: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    return folder.absolute().parent.parent if f"{folder.absolute()}/".endswith(_MANIFESTS) else folder


def _repositories(file: Path) -> list[_Repository]:
    rows: list[tuple[str, Any]]
    if _is_json(file):
        content = read_json(file)
        content = content.get("repos", content) if isinstance(content, dict) else content
        records = content if isinstance(content, list) else [content]
        rows = [(f"{file}, item {number}", each) for number, each in enumerate(records, start=1)]
        url_key, name_key, commit_key = "repo_url", "repo_full_name", "commit_sha"
    else:
        url_key, name_key, commit_key = "git_link", "repo", "commit"
        rows = read_table(file, [url_key, commit_key], [name_key, "category", *_SUPPORTS])
    found = []
    with Problems() as problems:
        for place, record in rows:
            with problems.at(place):
                if not isinstance(record, dict):
                    raise UsageError("a repository must be an object")
                url, name = repository_of(text_of(record, url_key))
                name = text_of(record, name_key) if record.get(name_key) else name
                supports = {column: flag_of(record, column) for column in _SUPPORTS if column in record}
                if blank := [column for column, value in supports.items() if value is None]:
                    raise UsageError(f"{blank[0]} is blank. It must be yes or no")
                found.append(_Repository(place, url, name, commit_of(record, commit_key), record | supports))
    return found


def _totals(file: Path | None) -> dict[str, int | None]:
    if file is None:
        return {}
    content = read_json(file)
    counts = content.get("repos") if isinstance(content, dict) else None
    if not isinstance(counts, dict):
        raise UsageError(f'{file}: must have "repos", an object with the number of imports of each repository.')
    totals = {}
    with Problems() as problems:
        for name in counts:
            with problems.at(file):
                totals[name.strip().casefold()] = count_of(counts, name)
    return totals


def _draft(repository: _Repository, category: _Repository | None, imports: int | None, bundle: Path | None) -> Draft:
    if category and category.commit != repository.commit:
        raise UsageError(f"has the commit {repository.commit}, but {category.place} has {category.commit}")
    known = category.record if category else {}
    supports = {column: known.get(column, True) for column in _SUPPORTS}
    policy = repository.record.get("timeout_policy")
    policy = policy if isinstance(policy, dict) else {}
    seconds = count_of(policy, "agent_timeout_sec") or count_of(policy, "agent_timeout") or 3600
    check_seconds = count_of(policy, "runall_timeout_sec") or count_of(policy, "runall_timeout") or 7200
    config: dict[str, Any] = {
        "image": "cuda",
        "network": "open",
        "verify": "live",
        # The bundles read dozens of variables, some of which replace the very command that is to be tested.
        "check_variables": "start",
        "workspace": _WORKSPACE,
        "env": {"REPO_ROOT": _WORKSPACE, "ENVBENCH_REPO_ROOT": _WORKSPACE, "SCIMLOPSBENCH_REPORT": _REPORT},
        "source": {"git": repository.url, "commit": repository.commit},
        "limits": {
            "steps": 500,
            **dict.fromkeys(("seconds", "command_seconds", "wall_seconds"), seconds),
            "shm_mb": 16384,
            "disk_mb": 131072,
            "gpus": 2 if supports["supports_multi_gpu"] else 1,
        },
        "metadata": {"repository": repository.name, "category": known.get("category"), **supports, "imports": imports},
    }
    ways = [way for way, column in zip(("the CPU", "one GPU", "two GPUs"), _SUPPORTS, strict=True) if supports[column]]
    instruction = _INSTRUCTION.format(
        repository=repository.name,
        workspace=_WORKSPACE,
        report=_REPORT,
        minutes=round(seconds / 60, 1),
        ways=f"on {', on '.join(ways)}" if ways else "where they can",
    )
    draft = Draft(repository.name.replace("/", "__"), repository.place, config, {"instruction.md": instruction})
    draft.files["prepare.sh"] = "mkdir -p -m 777 /opt/scimlopsbench\n"
    if not all(column in known for column in _SUPPORTS):
        draft.notes.append(f"{_CATEGORIES} does not say which rungs apply, so all are taken to.")
    if imports is None:
        draft.notes.append(f"{_TOTALS} gives no number of imports, so C0 is out of those that the bundle counts.")
    if bundle is None:
        draft.notes.append("the script bundle, scripts/OWNER@NAME/benchmark_scripts, is missing. Give a full checkout.")
        return draft
    if not (bundle / "run_all.sh").is_file():
        raise UsageError(f"{bundle} lacks run_all.sh")
    draft.files |= verifier_files("researchenvbench_run.sh", read_tree(bundle, bundle.parents[2]))
    draft.files["judge/rung.py"] = script("researchenvbench_rung.py")
    config["milestones"] = [
        {
            "name": name,
            "stage": stage,
            "seconds": check_seconds + 60,
            "run": f"bash /verifier/run.sh {check_seconds} {rung}" + " hallucination multi_gpu" * (rung == "pyright"),
            "judge": f"python3 /judge/rung.py {rung}",
        }
        for name, stage, rung, column in _RUNGS
        if column is None or supports[column]
    ]
    return draft
