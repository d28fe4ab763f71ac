"""The bug report of a hard variant: the task's experiments on inputs of their own, and what they printed before."""

import json
import math
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from envdeploy.breakage.deployment import ReferenceDeployment
from envdeploy.episode.scoring.checks import milestone_seed
from envdeploy.episode.sessions import offline_session
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.sandbox.protocol import Layer, Spec
from envdeploy.sandbox.shell.files import set_executable, write_file
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.tasks import Milestone, comparison

FOLDER = "/regression"
NOTE = f"""

All of this was done on this machine, and it worked. Since then something has changed, and it no longer does. The cause
may lie in the machine, in the build, or in a careless edit of the source, which you must then undo. There may be more
than one. `{FOLDER}/check` runs the checks' experiments on other inputs, and compares their results with those from
when it worked. Changing {FOLDER} does not change the checks.
"""
_EXPERIMENTS = f"{FOLDER}/experiments"


class Case(BaseModel):
    command: str
    folder: str
    seed: str
    tolerance: dict[str, float]
    values: dict[str, Any] | str = {}


class Report(BaseModel):
    """`cpu` is the number of processor seconds after which an experiment counts as never ending."""

    cases: dict[str, Case]
    cpu: int

    def first_symptom(
        self, setup: TaskSetup, layer: Layer, variables: Mapping[str, str], names: Iterable[str] = ()
    ) -> tuple[str, str]:
        """An experiment and what it does: "differs", "fails" or "too slow". Empty if all are as before."""
        command = shlex.join([f"{FOLDER}/check", "--first", f"--cpu={self.cpu}", *names])
        with offline_session(setup, layer) as fork:
            done = fork.execute(command, cwd="/", variables=variables, timeout=60 * self.cpu, keep=1 << 16)
        if found := re.search(r"(?m)^(\S.*): (differs|fails|too slow)$", done.stdout.text()):
            return found[1], found[2]
        return "", "too slow" if done.exit_code else ""


def reported(deployment: ReferenceDeployment) -> tuple[Layer, Report]:
    """The deployment with its report. An experiment that does not repeat its own values is left out."""
    setup, variables = deployment.setup, deployment.state.for_programs()
    experiments = {f"{_EXPERIMENTS}/{name}": content for name, content in setup.verifier.items()}
    layer, cases, longest = _with_files(setup, deployment.layer, experiments), {}, 0.0
    with offline_session(setup, layer) as fork:
        for milestone in setup.task.milestones:
            if milestone.compare and milestone.when != "end":
                case, seconds = _observe(setup, fork, variables, milestone)
                if case:
                    cases[milestone.name], longest = case, max(longest, seconds)
    files = {
        f"{FOLDER}/check": (Path(__file__).parents[1] / "scripts" / "regression.py").read_bytes(),
        f"{FOLDER}/comparison.py": Path(comparison.__file__).read_bytes(),
        f"{FOLDER}/before.json": json.dumps({name: case.model_dump() for name, case in cases.items()}).encode(),
    }
    return _with_files(setup, layer, files), Report(cases=cases, cpu=math.ceil(0.5 + 3 * longest))


def _observe(
    setup: TaskSetup, fork: Session, variables: Mapping[str, str], milestone: Milestone
) -> tuple[Case | None, float]:
    assert milestone.compare
    command, seed = milestone.run.replace("/verifier", _EXPERIMENTS), str(milestone_seed(-1, milestone.name))
    tolerance, recorded = milestone.compare.model_dump(), setup.recorded(milestone, 0)
    variables = {**variables, "ENVDEPLOY_SEED": seed}
    runs = [
        fork.execute(command, cwd=setup.workspace, variables=variables, timeout=milestone.seconds, keep=4 << 20)
        for _ in range(2)
    ]
    first, second = (comparison.values_of(done.stdout.text(), like=recorded) for done in runs)
    values = _compared(first, recorded)
    if any(done.exit_code for done in runs) or comparison.differences(values, second, **tolerance):
        return None, 0
    # What does not depend on the inputs is a recorded answer too.
    if isinstance(values, dict) and isinstance(recorded, dict):
        values = {
            key: value for key, value in values.items() if comparison.differences({key: value}, recorded, **tolerance)
        }
    elif not comparison.differences(recorded, values, **tolerance):
        values = {}
    case = Case(command=command, folder=setup.workspace, seed=seed, tolerance=tolerance, values=values)
    return case, min(done.seconds for done in runs)


def _compared(printed: Any, recorded: Any) -> Any:
    """Without the keys that were dropped from the recording."""
    if isinstance(printed, dict) and isinstance(recorded, dict):
        return {key: _compared(value, recorded[key]) for key, value in printed.items() if key in recorded}
    return printed


def _with_files(setup: TaskSetup, layer: Layer, files: Mapping[str, bytes]) -> Layer:
    with Session(setup.backend.create(layer, Spec()), ShellState("/", setup.base_variables)) as root:
        root.start()
        for path, content in files.items():
            write_file(root, path, content)
            set_executable(root, path, content.startswith(b"#!"))
        return root.snapshot()
