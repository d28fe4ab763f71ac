"""What `run` and `play` show of episodes, as they go and when they have ended."""

from collections.abc import Mapping

from rich.status import Status
from rich.table import Table
from rich.text import Text

from envdeploy.cli.terminal import console, plain, say, table
from envdeploy.rollouts.metrics.ablation import Row, titles
from envdeploy.rollouts.metrics.summary import Summary
from envdeploy.rollouts.running.attempt import RunObserver
from envdeploy.rollouts.storage.chat import action_text
from envdeploy.rollouts.storage.episodes import Episode, Step


class LiveProgress(RunObserver):
    """A line on stderr for each episode and, if asked, each step. A terminal also shows what is running now."""

    def __init__(self, show_steps: bool) -> None:
        self.done = 0
        self._total = 0
        self._show_steps = show_steps
        self._console = console(stderr=True)
        self._status: Status | None = None
        self._passed: tuple[str, ...] = ()

    def planned(self, total: int, stored: int) -> None:
        self._total, self.done = total, stored
        if stored:
            self._print(plain(f"Resuming: {stored} of {total} episodes are stored already."))

    def starting(self, task: str, seed: int) -> None:
        # No spinner yet: a reset that has to build an image draws its own bar.
        self.close()
        self._passed = ()
        if self._show_steps:
            self._print(plain(f"{task}, seed {seed}", "bold"))

    def acting(self, action: str) -> None:
        self._spin(_gist(action))

    def stepped(self, step: Step) -> None:
        if self._show_steps:
            line = Text.assemble("  ", reward_text(step.reward), "  ", plain(_gist(action_text(step))))
            if step.exit_code:
                line.append(f"  exit {step.exit_code}", "yellow")
            self._print(line + milestone_changes(self._passed, step.milestones))
        self._passed = step.milestones
        self._spin("waiting for the agent")

    def finished(self, episode: Episode) -> None:
        self.done += episode.ending != "unfinished"
        head = f"[{self.done}/{self._total}] {episode.provenance.task}, seed {episode.provenance.seed}: "
        if episode.fault:
            result = plain(f"fault: {episode.fault}", "red")
        elif not episode.finished:
            result = plain("unfinished: the token cap is reached", "yellow")
        else:
            steps = counted(len(episode.steps), "step")
            score = f"score {episode.score:.2f}" if episode.scored else "unscored"
            result = plain(f"{score} in {steps}, {episode.seconds:.1f} s")
            result.stylize("green" if episode.success else "")
        self._print(plain(head) + result)
        self._spin(f"{self.done} of {self._total} episodes")

    def skipped(self, task: str, reason: str) -> None:
        self._print(plain(f"{task} is skipped: {reason}", "yellow"))

    def close(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None

    def _spin(self, text: str) -> None:
        if self._status:
            self._status.update(plain(text, "dim"))
        elif self._console.is_terminal:
            self._status = self._console.status(plain(text, "dim"))
            self._status.start()

    def _print(self, line: Text) -> None:
        self._console.print(line, soft_wrap=True)


def reward_text(reward: float) -> Text:
    return Text(f"{reward:+.2f}", "bold green" if reward > 0 else "bold red" if reward < 0 else "dim")


def milestone_changes(before: tuple[str, ...], after: tuple[str, ...]) -> Text:
    won = [plain(f"  +{name}", "green") for name in after if name not in before]
    return Text().join([*won, *(plain(f"  -{name}", "red") for name in before if name not in after)])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_summary(summary: Summary) -> None:
    listing = table("task", "episodes", "success", "score", "milestones")
    for name, task in summary.tasks.items():
        count = f"{task.episodes}" + (f" (+{task.faults} faulted)" if task.faults else "")
        success, score = (f"{task.success.value:.0%}", f"{task.mean_score:.2f}") if task.success else ("-", "-")
        passed = _milestones(task.milestones, task.episodes) or ("none, so it is unscored" if task.episodes else "")
        listing.add_row(plain(name, "bold"), count, success, score, passed)
    for name, reason in summary.skipped.items():
        listing.add_row(plain(name, "bold"), "skipped", "-", "-", plain(reason, "yellow"))
    console().print(listing)
    if summary.headlines:
        figures = table("benchmark", "its own metric", "value")
        for headline in summary.headlines:
            figures.add_row(plain(headline.benchmark, "bold"), plain(headline.metric), headline.text)
        console().print("", figures)
    if summary.ablation:
        console().print("", _ablation(summary.ablation))
    parts = [counted(summary.episodes, "episode")]
    if summary.success_interval:
        low, high = summary.success_interval
        interval = f" (95% interval over tasks: {low:.0%} to {high:.0%})" if len(summary.tasks) > 1 else ""
        parts += [f"success {summary.success_rate:.0%}{interval}", f"mean score {summary.mean_score:.2f}"]
    parts += [counted(summary.false_claims, "false claim"), counted(summary.faults, "fault")]
    if summary.unscored:
        parts.append(f"{summary.unscored:,} unscored")
    if summary.unfinished:
        parts.append(f"{summary.unfinished:,} unfinished")
    if summary.cache_misses:
        parts.append(f"{summary.cache_misses:,} not in the offline cache")
    if tokens := summary.tokens["prompt"] + summary.tokens["completion"]:
        parts.append(counted(tokens, "model token"))
    say("\n" + ", ".join(parts))


def _ablation(rows: Mapping[str, Row]) -> Table:
    levels = titles(rows.values())
    listing = table("stage", "commands", *levels.values(), "verifier", "they disagree")
    for stage, row in rows.items():
        absent = "off" if row.commands else "-"
        shares = [f"{row.completed[level].value:.0%}" if level in row.completed else absent for level in levels]
        verifier = f"{row.verifier.value:.0%}" if row.verifier else "-"
        listing.add_row(plain(stage, "bold"), str(row.commands), *shares, verifier, row.disagreement)
    return listing


def _milestones(shares: Mapping[str, float], episodes: int) -> Text:
    cells = []
    for name, share in shares.items():
        mark = f"{share:.0%}" if episodes > 1 else "pass" if share else "FAIL"
        cells.append(plain(f"{mark:>4} {name}", "green" if share == 1 else "yellow" if share else "red"))
    return Text("\n").join(cells)


def _gist(action: str, width: int = 70) -> str:
    lines = [line.strip() for line in action[:10_000].split("\n") if line.strip()]
    first = next((line for line in lines if not line.startswith("#!")), "")
    return first[:width] + (" ..." if len(first) > width or len(lines) > 1 else "")
