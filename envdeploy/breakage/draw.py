"""From a seed to a certified variant."""

from collections.abc import Iterator, Sequence

from envdeploy.breakage import kinds
from envdeploy.breakage.certify import broken_start
from envdeploy.breakage.damage import Damage
from envdeploy.breakage.deployment import ReferenceDeployment, deploy
from envdeploy.breakage.hard.deployment import harden
from envdeploy.breakage.hard.trial import certificate
from envdeploy.episode.options import Settings
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.episode.variant import BrokenStart
from envdeploy.errors import Unsupported, UsageError
from envdeploy.sandbox.archives import digest

# These draw only the damages that no other seed draws. No 32-bit seed is among them.
HELD_OUT_SEEDS = range(10**12, 2 * 10**12)
_ATTEMPTS = 30


class TooFewBreakages(UsageError, Unsupported):
    """The deployment cannot be broken in so many ways at once. A run of several tasks skips it."""


def draw(setup: TaskSetup, settings: Settings, seed: int) -> BrokenStart:
    """The outcome does not depend on which certificates are cached already."""
    allowed = kinds.named(settings.breakage_kinds)
    deployment = deploy(setup)
    if not allowed.isdisjoint(kinds.HARD_KINDS):
        deployment = harden(deployment)
    # A held-out kind is new to a policy whatever the seed, so its damages are not split.
    pool = [
        damage
        for damage in deployment.damages
        if damage.kind in allowed and (damage.kind in kinds.TEST_KINDS or damage.held_out == (seed in HELD_OUT_SEEDS))
    ]
    most = 0
    for attempt in range(_ATTEMPTS):
        chosen: list[Damage] = []
        while len(chosen) < settings.breakages:
            damage = next(_fitting(deployment, pool, chosen, f"{setup.task.name} {seed} {attempt} {len(chosen)}"), None)
            if damage is None:
                break
            chosen.append(damage)
        if len(chosen) < settings.breakages:
            most = max(most, len(chosen))
        elif not (found := certificate(deployment, chosen)).rejection:
            return broken_start(deployment, chosen, found, seed, keep=True)
    side = "held-out" if seed in HELD_OUT_SEEDS else "training"
    raise TooFewBreakages(
        f"The task {setup.task.name} has no variant with breakages={settings.breakages} and "
        f"breakage_kinds={settings.breakage_kinds!r} for {side} seeds. The most that fitted together was "
        f"{most or settings.breakages - 1}. Ask for fewer, or for more kinds."
    )


def _fitting(
    deployment: ReferenceDeployment, pool: Sequence[Damage], chosen: Sequence[Damage], key: str
) -> Iterator[Damage]:
    """Those that break something alone. Each kind is as likely to come first as any other that has one."""
    for damage in sorted(pool, key=lambda damage: (digest(key, damage.kind), digest(key, damage.id))):
        if not any(map(damage.clashes_with, chosen)) and not certificate(deployment, [damage]).rejection:
            yield damage
