"""What a hard damage has beyond any other."""

from typing import Literal

from envdeploy.breakage.damage import Damage


class HardDamage(Damage):
    """The bug report must show `effect`, if there is one, in one of `experiments`, or in any if none is named.

    A damage `in_source` consists of edits that have been through the blind repairs already. `behind` is the id of the
    damage that is left once the fault in front is repaired.
    """

    experiments: tuple[str, ...] = ()
    effect: Literal["", "differs", "fails"] = ""
    in_source: bool = False
    behind: str = ""
