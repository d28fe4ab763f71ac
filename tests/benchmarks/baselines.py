"""The agents without a model on the bundled suite, and the table of docs/measurements.md: `make bench-baselines`."""

import argparse
from pathlib import Path

import envdeploy
from envdeploy.rollouts.metrics.rates import Rate

AGENTS = ("noop", "readme", "rules", "oracle")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=AGENTS)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"), help="a stored run is resumed")
    arguments = parser.parse_args()
    print("| Agent | Split | Tasks | Success | Mean score | False claims |")
    for agent in arguments.agents:
        for split in ("train", "test"):
            where, out = [f"split={split}", "gpu=no"], arguments.out / f"{agent}-{split}"
            summary = envdeploy.run(None, agent, where=where, reward="final", tokenizer="bytes", workers=2, out=out)
            assert summary.faults == 0
            low, high = summary.success_interval
            success = f"{summary.success_rate:.0%} ({low:.0%} to {high:.0%})"
            score = Rate.of([task.mean_score for task in summary.tasks.values()])
            score = f"{score.value:.2f} ({score.low:.2f} to {score.high:.2f})"
            print(
                f"| `{agent}` | {split} | {summary.episodes} | {success} | {score} | {summary.false_claims} |",
                flush=True,
            )
