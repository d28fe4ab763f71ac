"""Running a task's milestones against an agent's files, where the agent cannot see it."""

import contextlib
import hashlib
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from envdeploy.episode.scoring.renaming import copying_script
from envdeploy.episode.scoring.separate import BadArtifacts, separate_session
from envdeploy.episode.scoring.verdict import Result, Verdict
from envdeploy.episode.sessions import judge_session, untouched_session, verifier_session
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.errors import Fault
from envdeploy.sandbox.control.supervisor import NoResponse
from envdeploy.sandbox.shell.files import replace_folder, write_file
from envdeploy.sandbox.shell.session import Completed, Session
from envdeploy.tasks import Milestone
from envdeploy.tasks.comparison import differences, last_object, summary, values_of

_MAX_OUTPUT = 8 << 20
_JUDGE_INPUT = "/tmp/judge-input"
_JUDGE_SECONDS = 20  # At least: a milestone's own limit may be too short for a judge on a busy machine.
_NO_SUBMISSION = "{}"


def milestone_seed(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:4]) >> 1


@dataclass(frozen=True)
class Check:
    """One run of the milestones. Before the end, those with `when = "end"` are left out.

    `outputs` gives milestones a stdout in place of running them, which is how an audit replays one.
    """

    setup: TaskSetup
    milestones: Sequence[Milestone]
    seed: int
    at_end: bool
    submission: str = _NO_SUBMISSION
    outputs: Mapping[str, str] = field(default_factory=dict)
    is_control: bool = False

    @property
    def needs_fork(self) -> bool:
        return not self.setup.separate and any(map(self._is_due, self.milestones))

    def in_fork(self, agent: Session) -> Verdict:
        if not any(map(self._is_due, self.milestones)):
            return Verdict.nothing_passed(self.milestones, "runs at the end")
        if self.setup.separate:
            return self._apart(agent)
        verdict = self._in_one_fork(agent)
        if script := copying_script(verdict, self.setup.workspace):
            return self._in_one_fork(agent, script)
        return verdict

    def variables(self, agents: Mapping[str, str]) -> Mapping[str, str]:
        """Those that the milestones get."""
        if self.setup.separate or self.setup.task.check_variables == "start":
            return (self.setup.separate or self.setup).state.for_programs()
        return agents

    def results(self, session: Session, variables: Mapping[str, str], known: Sequence[Result]) -> Generator[Result]:
        """Runs the milestones that follow the first few, whose results are `known`."""
        passed = {result.name for result in known if result.passed}
        with contextlib.closing(_Judges(self.setup)) as judges:
            for milestone in self.milestones[len(known) :]:
                if not self._is_due(milestone):
                    yield Result(milestone.name, milestone.stage, False, "runs at the end")
                elif missing := [name for name in milestone.needs if name not in passed]:
                    yield Result(milestone.name, milestone.stage, False, f"needs {', '.join(missing)}")
                else:
                    yield (result := self._attempt(milestone, session, self.variables(variables), judges))
                    if result.passed:
                        passed.add(result.name)

    def _in_one_fork(self, agent: Session, first: str = "") -> Verdict:
        for _ in range(2):
            try:
                with agent.sandbox.view() as layer, verifier_session(self.setup, layer) as fork:
                    fork.start()
                    if first:
                        fork.execute(first, cwd="/", variables=self.setup.state.for_programs(), timeout=600, keep=1)
                    return self._run(fork, agent.state.for_programs())
            except _JudgeFault:
                raise
            except (NoResponse, Fault) as error:
                failure = str(error)  # The error itself would keep the layer until the next garbage collection.
                self._rule_out_faults(agent)
        return Verdict.nothing_passed(self.milestones, f"the agent's files cannot be started: {failure}")

    def _apart(self, agent: Session) -> Verdict:
        notes: list[str] = []
        try:
            with separate_session(self.setup, agent.sandbox, notes) as session:
                verdict = self._run(session, {})
        except BadArtifacts as error:
            return Verdict.nothing_passed(self.milestones, str(error))
        results = [replace(each, reason=each.reason and "\n".join([each.reason, *notes])) for each in verdict.results]
        return Verdict.of(self.milestones, results)

    def in_place(self, agent: Session) -> Verdict:
        """In the agent's own sandbox, with its jobs and its network."""
        try:
            variables = agent.renew()
            replace_folder(agent, "/verifier", self.setup.verifier)
        except (NoResponse, OSError) as error:
            self._rule_out_faults(agent)
            return Verdict.nothing_passed(self.milestones, f"the verifier cannot be put in place: {error}")
        return self._run(agent, variables)

    def _rule_out_faults(self, agent: Session) -> None:
        """A fork that does not start is the agent's doing only if one without the agent's files does."""
        agent.sandbox.check_runtime()
        with verifier_session(self.setup, self.setup.image.layer) as control:
            try:
                control.start()
                with control.sandbox.view() as layer, verifier_session(self.setup, layer) as fork:
                    fork.start()
            except NoResponse as no_response:
                raise Fault(f"Not even the untouched image starts: {no_response}") from None

    def _is_due(self, milestone: Milestone) -> bool:
        return self.at_end or milestone.when != "end"

    def _run(self, session: Session, variables: Mapping[str, str]) -> Verdict:
        return Verdict.of(self.milestones, list(self.results(session, variables, ())))

    def _attempt(
        self, milestone: Milestone, session: Session, variables: Mapping[str, str], judges: "_Judges"
    ) -> Result:
        started, seed = time.monotonic(), str(milestone_seed(self.setup.check_seed(self.seed), milestone.name))
        stdout, reason = self.outputs.get(milestone.name), ""
        if stdout is None:
            done = session.execute(
                milestone.run,
                cwd=(self.setup.separate or self.setup).workspace,
                variables={**variables, "ENVDEPLOY_SEED": seed},
                timeout=milestone.seconds,
                keep=_MAX_OUTPUT // 2,
            )
            stdout, reason = done.stdout.text(), _failure(done)
        metrics: dict[str, Any] = {}
        credit = 0.0
        if not reason and milestone.compare:
            recorded = self.setup.recorded(milestone, self.seed)
            found = differences(recorded, values_of(stdout, like=recorded), **milestone.compare.model_dump())
            reason, metrics = (summary(found), {"differing": list(found)}) if found else ("", {})
        if not reason and milestone.expect:
            reason, metrics = _unmet(milestone, stdout)
        if not reason and milestone.judge:
            answer = judges.ask(milestone, stdout, {"ENVDEPLOY_SEED": seed}, self.submission)
            metrics |= {key: value for key, value in answer.items() if key != "pass"}
            if not answer["pass"]:
                reason = f"the judge says no: {answer['reason']}" if "reason" in answer else "the judge says no"
                credit = _credit(answer.get("credit"))
                if answer.get("unclear") is True and not self.is_control and self._is_unclear_untouched(milestone):
                    raise _JudgeFault(f"{milestone.name} cannot be judged, even on the untouched task: {reason}")
        seconds = time.monotonic() - started
        return Result(milestone.name, milestone.stage, not reason, reason, metrics, stdout, seconds, credit)

    def _is_unclear_untouched(self, milestone: Milestone) -> bool:
        """Only then is it not the agent's doing. Otherwise a policy would learn to garble a verdict that it fears."""
        known, key = self.setup.unclear_untouched, (milestone.run, milestone.judge)
        if key not in known:
            alone = [milestone.model_copy(update={"needs": ()})]
            control = Check(self.setup, alone, self.seed, at_end=True, is_control=True)
            with _blameless("The untouched task's sandbox"), untouched_session(self.setup) as session:
                session.start()
                verdict = control.in_place(session) if self.setup.task.verify == "live" else control.in_fork(session)
            known[key] = verdict.results[0].metrics.get("unclear") is True
        return known[key]


class _JudgeFault(Fault):
    """Not to be tried again, nor to be blamed on the agent."""


class _Judges:
    """The clean sandbox in which a check's judges run. It starts when the first is asked."""

    def __init__(self, setup: TaskSetup) -> None:
        self._setup = setup
        self._session: Session | None = None

    def ask(self, milestone: Milestone, stdout: str, variables: Mapping[str, str], submission: str) -> dict[str, Any]:
        with _blameless("The judge's sandbox"):
            answer, _ = self._run(milestone, stdout, {**variables, "ENVDEPLOY_SUBMISSION": submission})
            if answer is not None:
                return answer
            self.close()  # The input may have wrecked this sandbox.
            answer, why = self._run(milestone, "", {**variables, "ENVDEPLOY_SUBMISSION": _NO_SUBMISSION})
        if answer is None:
            raise _JudgeFault(f"The judge of {milestone.name} gives no verdict, even on empty input: {why}")
        return {"pass": False, "reason": "it cannot read the output"}

    def close(self) -> None:
        if self._session:
            self._session.close(wait=False)
        self._session = None

    def _run(
        self, milestone: Milestone, stdout: str, variables: Mapping[str, str]
    ) -> tuple[dict[str, Any] | None, str]:
        assert milestone.judge
        self._session = session = self._session or judge_session(self._setup)
        write_file(session, _JUDGE_INPUT, stdout.replace("\0", "\ufffd").encode(errors="replace"))
        done = session.execute(
            milestone.judge,
            cwd="/judge",
            variables={**self._setup.base_variables, **variables},
            timeout=max(milestone.seconds, _JUDGE_SECONDS),
            keep=1 << 20,
            stdin=_JUDGE_INPUT,
        )
        answer = last_object(done.stdout.text())
        if answer is None or not isinstance(answer.get("pass"), bool):
            return None, _failure(done) or 'its last line is no JSON object with "pass": true or false'
        return answer, ""


@contextlib.contextmanager
def _blameless(what: str) -> Iterator[None]:
    try:
        yield
    except (Fault, OSError) as error:
        raise _JudgeFault(f"{what} failed: {error}") from error


def _credit(value: Any) -> float:
    """Anything but a positive number, NaN included, earns nothing."""
    return float(min(value, 1)) if type(value) in (int, float) and value > 0 else 0.0


def _failure(done: Completed) -> str:
    if done.timed_out:
        return f"timed out after {done.seconds:g} s"
    if done.exit_code:
        return f"exit code {done.exit_code}: {done.stderr.text().strip()[-600:]}".removesuffix(": ")
    return f"printed more than {_MAX_OUTPUT >> 20} MB" if done.stdout.omitted else ""


def _unmet(milestone: Milestone, stdout: str) -> tuple[str, dict[str, Any]]:
    printed = last_object(stdout)
    if printed is None:
        return "its last line is no JSON object", {}
    values = {key: printed[key] for key in milestone.expect if key in printed}
    for key, expectation in milestone.expect.items():
        if problem := expectation.unmet(values[key]) if key in values else "is missing":
            return f"{key} {problem}"[:600], {}
    return "", values
