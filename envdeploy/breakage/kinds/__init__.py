"""The kinds of breakage. Each looks at a deployment and proposes damages, of which some will prove to break nothing."""

from collections.abc import Callable, Iterable

from envdeploy.breakage.damage import Damage
from envdeploy.breakage.inventory import Inventory
from envdeploy.breakage.kinds import assumptions, builds, data, packages, scripts, sources, variables
from envdeploy.breakage.kinds.copies import without_clean_copies
from envdeploy.errors import UsageError, suggestion
from envdeploy.sandbox.archives import digest

Kind = Callable[[Inventory], Iterable[Damage]]

_TRAIN: dict[str, Kind] = {
    "missing-dependency": packages.missing_dependency,
    "wrong-version": packages.wrong_version,
    "missing-system-package": packages.missing_system_package,
    "missing-library": builds.missing_library,
    "stale-build": builds.stale_build,
    "removed-api": sources.removed_api,
    "hard-coded-path": assumptions.hard_coded_path,
    "cuda-assumed": assumptions.cuda_assumed,
    "missing-data": data.missing_data,
    "truncated-data": data.truncated_data,
    "broken-config": data.broken_config,
    "unset-variable": variables.unset_variable,
    "lost-execute-bit": scripts.lost_execute_bit,
    "crlf": scripts.crlf,
    "wrong-interpreter": scripts.wrong_interpreter,
}
_TEST: dict[str, Kind] = {
    "merge-conflict": sources.merge_conflict,
    "python2-syntax": sources.python2_syntax,
    "stray-variable": variables.stray_variable,
}
TRAIN_KINDS = tuple(_TRAIN)
TEST_KINDS = tuple(_TEST)
HARD_KINDS = ("wrong-value", "hidden-fault", "stale-copy", "wrong-build-flag", "shadowed-dependency")
_GROUPS = {"train": TRAIN_KINDS, "test": TEST_KINDS, "all": TRAIN_KINDS + TEST_KINDS, "hard": HARD_KINDS}
# A reset may have to try every damage of a kind before one is certified.
_PER_KIND = 24
_HELD_OUT_ONE_IN = 4


def propose(inventory: Inventory, task_name: str) -> list[Damage]:
    damages = []
    for name, kind in (_TRAIN | _TEST).items():
        found = {damage.target: damage for damage in kind(inventory)}
        chosen = sorted(found, key=digest)[:_PER_KIND]
        for rank, target in enumerate(chosen, start=int(digest(task_name, name), 16)):
            damage = found[target].model_copy(update={"kind": name, "held_out": rank % _HELD_OUT_ONE_IN == 0})
            if alone := without_clean_copies(damage, inventory):
                damages.append(alone)
    return damages


def named(text: str) -> frozenset[str]:
    """The kinds that the option `breakage_kinds` stands for."""
    kinds: set[str] = set()
    for word in text.lower().replace("_", "-").replace(",", " ").split() or [""]:
        if word not in (known := (*_GROUPS, *_GROUPS["all"], *HARD_KINDS)):
            hint = suggestion(word, known, f"It takes: {', '.join(known)}.")
            raise UsageError(f"Option breakage_kinds: there is no kind {word!r}. {hint}")
        kinds.update(_GROUPS.get(word, [word]))
    return frozenset(kinds)
