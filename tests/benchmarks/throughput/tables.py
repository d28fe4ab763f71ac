"""The contestants' runs, as Markdown."""

import statistics

from tests.benchmarks.released import COMMIT
from tests.benchmarks.throughput.contestants import CONTESTANTS

_PHASES = ("Reset", "The agent's commands", "Checks before the last", "The last verdict", "The rest", "Closing")


def throughput(runs):
    def row(name, run):
        count, clock, busy = len(run["episodes"]), run["seconds"] * run["cores"], run["busy"]
        ratios = ["", ""]
        if base := runs.get("released"):
            ratios = [f"{base[key] / run[key]:.2f}x" for key in ("busy", "seconds")]
        return [
            CONTESTANTS[name].title,
            *(f"{3600 * count / seconds:,.0f}" for seconds in (busy, clock)),
            *(f"{100_000 * seconds / count / 3600:,.0f}" for seconds in (busy, clock)),
            *ratios,
            f"{statistics.mean(episode['score'] for episode in run['episodes'].values()):.2f}",
        ]

    figures = ("Episodes an hour for each core", "Core-hours for 100,000", f"Against {COMMIT}")
    head = ["", *(cell for figure in figures for cell in (f"{figure}, by CPU time", "by the clock")), "Mean score"]
    return _table(head, [row(name, run) for name, run in runs.items()])


def phases(runs):
    def row(name, run):
        means = [statistics.mean(column) for column in zip(*map(_phases, run["episodes"].values()), strict=True)]
        cells = [f"{seconds:.2f} ({seconds / sum(means):.1%})" for seconds in means]
        return [CONTESTANTS[name].title, f"{sum(means):.1f}", *cells, f"{1 - means[1] / sum(means):.0%}"]

    head = ["The mean episode (s)", "In all", *_PHASES, "Outside the commands"]
    return _table(head, [row(name, run) for name, run in runs.items()])


def tasks(runs):
    def cell(episode):
        return "{:.1f} + {:.1f} + {:.1f}".format(*_phases(episode)[1:4])

    names = next(iter(runs.values()))["episodes"]
    rows = [[name, *(cell(run["episodes"][name]) for run in runs.values())] for name in names]
    return _table(["Commands + checks + last verdict (s)", *runs], rows)


def slowest_steps(runs, recordings, count=30):
    def steps(task, number):
        return [run["episodes"][task]["steps"][number] for run in runs.values()]

    def row(task, number):
        ((tool, text),) = recordings[task]["actions"][number].items()
        action = "a patch" if tool == "patch" else "`{}`".format(" ".join(text.split())[:100].replace("|", r"\|"))
        return [
            f"{task} {number + 1}: {action}",
            *("{command:.1f} + {check:.1f}".format(**s) for s in steps(task, number)),
        ]

    places = [(task, number) for task, each in recordings.items() for number in range(len(each["actions"]))]
    places.sort(key=lambda place: sum(step["command"] + step["check"] for step in steps(*place)), reverse=True)
    return _table(["Command + check (s)", *runs], [row(*place) for place in places[:count]])


def strayed(runs, recordings):
    """A contestant that fails where the others work would look fast."""
    lines = []
    for task, recording in recordings.items():
        episodes = {name: run["episodes"][task] for name, run in runs.items()}
        scores = {name: each["score"] for name, each in episodes.items() if each["score"] != recording["score"]}
        if scores:
            lines.append(f"{task} scored {recording['score']}, and now {scores}")
        for number in range(len(recording["actions"])):
            codes = {name: each["steps"][number]["exit_code"] for name, each in episodes.items()}
            if len(set(map(bool, codes.values()))) > 1:
                lines.append(f"Step {number + 1} of {task} has the exit codes {codes}")
    return lines


def _phases(episode):
    commands, checks = (sum(step[key] for step in episode["steps"]) for key in ("command", "check"))
    known = [episode["reset"], commands, checks, episode["verdict"]]
    return [*known, episode["ended"] - episode["started"] - sum(known) - episode["closing"], episode["closing"]]


def _table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
