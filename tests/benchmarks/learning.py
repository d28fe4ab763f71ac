"""PPO from three seeds beside two fixed policies, for docs/measurements.md: `make bench-learning`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import yaml

import envdeploy
from envdeploy.breakage import HELD_OUT_SEEDS

ROOT = Path(__file__).parents[2]
CONFIG = ROOT / "configs" / "ppo.yaml"
SEEDS = (0, 1, 2)
HELD_OUT_TASKS = ["spin", "mummer", "batman"]
COLOURS = ("#0072b2", "#d55e00", "#009e73")
SMOOTHING = 2  # iterations


def success(agent, agent_options, out, tasks, episodes, **options):
    """A stored run is resumed, so a second call costs nothing."""
    settings = yaml.safe_load(CONFIG.read_text())["env"] | options
    settings.pop("tasks")
    arguments = {"episodes": episodes, "seed": HELD_OUT_SEEDS[0], "workers": 3, "out": out}
    summary = envdeploy.run(tasks, agent, agent_options=agent_options, **arguments, **settings)
    assert summary.faults == 0
    return summary.success_rate, summary.episodes


def draw(curves, path):
    width, height, left, top = 560, 240, 50, 15
    minutes = int(max(curve[-1]["seconds"] for curve in curves) // 60) + 1

    def at(seconds, share):
        return f"{left + width * seconds / 60 / minutes:.0f}", f"{top + height * (1 - share):.0f}"

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for share in (0, 0.2, 0.4, 0.6, 0.8, 1):
        y = at(0, share)[1]
        parts.append(f'<path d="M{left} {y}h{width}" stroke="#ddd"/>')
        parts.append(f'<text x="{left - 6}" y="{y}" dy="4" text-anchor="end">{share:.0%}</text>')
    for minute in range(minutes + 1):
        parts.append(f'<text x="{at(60 * minute, 0)[0]}" y="{top + height + 18}" text-anchor="middle">{minute}</text>')
    parts.append(f'<text x="{left + width // 2}" y="{top + height + 36}" text-anchor="middle">Minutes</text>')
    for seed, curve, colour in zip(SEEDS, curves, COLOURS, strict=True):
        earlier = [{"successes": 0, "episodes": 0}] * SMOOTHING + curve
        points = [
            at(now["seconds"], (now["successes"] - then["successes"]) / (now["episodes"] - then["episodes"]))
            for then, now in zip(earlier, curve, strict=False)
        ]
        line = " ".join(map(",".join, points))
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<text x="{left + width - 60}" y="{top + 185 + 16 * seed}" fill="{colour}">Seed {seed}</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="630" height="300" font-family="sans-serif" font-size="12">'
    path.write_text("\n".join([head, *parts, "</svg>\n"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "runs" / "learning")
    out, curves = parser.parse_args().out, []
    policies = {"Random": ("menu", {"random": True}), "Scripted": ("menu", {})}
    for seed in SEEDS:
        folder = out / f"ppo-{seed}"
        if not (folder / "rllib").exists():
            command = [sys.executable, ROOT / "baselines" / "ppo.py", CONFIG, "--out", folder, "--seed", str(seed)]
            subprocess.run(command, check=True, stdout=sys.stderr)
        curves.append([json.loads(line) for line in (folder / "curve.jsonl").read_text().splitlines()])
        policies[f"PPO, seed {seed}"] = (folder, {})
        print(f"Seed {seed}: {curves[-1][-1]}")
    draw(curves, ROOT / "docs" / "learning.svg")
    tasks = yaml.safe_load(CONFIG.read_text())["env"]["tasks"]
    print("| Policy | Held-out seeds | Held-out repositories | Held-out kinds |")
    for number, (name, policy) in enumerate(policies.items()):
        cells = [
            success(*policy, out / f"seeds-{number}", tasks, 30),
            success(*policy, out / f"repositories-{number}", HELD_OUT_TASKS, 15),
            success(*policy, out / f"kinds-{number}", tasks, 6, breakage_kinds="test"),
        ]
        print("|", " | ".join([name, *(f"{rate:.0%} of {count}" for rate, count in cells)]), "|", flush=True)
