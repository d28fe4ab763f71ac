"""The kinds that are slips in the source, with every copy and every product made to match."""

from collections.abc import Iterator, Sequence
from typing import Any

from envdeploy.breakage.hard.compiling import Build
from envdeploy.breakage.hard.damage import HardDamage
from envdeploy.breakage.hard.slips import Slip
from envdeploy.sandbox.archives import digest

_HELD_OUT_ONE_IN = 4


def is_held_out(target: str) -> bool:
    return int(digest(target), 16) % _HELD_OUT_ONE_IN == 0


def wrong_values(slips: Sequence[Slip], build: Build) -> Iterator[HardDamage]:
    for slip in slips:
        if not slip.loud:
            yield _wrong_value(slip, build)


def hidden_faults(slips: Sequence[Slip], build: Build) -> Iterator[HardDamage]:
    """A loud slip stops every experiment that would show a wrong value."""
    for slip in (slip for slip in slips if not slip.loud):
        fronts = [
            front
            for front in slips
            if front.loud
            and set(slip.experiments) <= set(front.experiments)
            and is_held_out(front.target) == is_held_out(slip.target)
        ]
        if fronts:
            front = min(fronts, key=lambda front: digest(front.target, slip.target))
            behind = _wrong_value(slip, build).id
            yield _of([front, slip], build, kind="hidden-fault", effect="fails", behind=behind)


def _wrong_value(slip: Slip, build: Build) -> HardDamage:
    return _of([slip], build, kind="wrong-value", effect="differs")


def _of(slips: Sequence[Slip], build: Build, **fields: Any) -> HardDamage:
    command, _ = build.after(slip.source.copies[0] for slip in slips)
    # From the end of a file backwards, so that an edit does not move the place of the next.
    edits = [edit for slip in sorted(slips, key=lambda slip: -slip.start) for edit in slip.edits]
    return HardDamage(
        target=", before ".join(slip.target for slip in slips),
        edits=tuple(edits),
        build=command,
        repair="\n".join([*(slip.mending for slip in slips), command]).strip(),
        experiments=slips[-1].experiments[:1],  # If the first shows nothing, the others seldom do.
        held_out=is_held_out(slips[-1].target),
        in_source=True,
        **fields,
    )
