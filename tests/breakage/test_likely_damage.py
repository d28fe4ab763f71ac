"""The kinds whose certificates are slow propose first what is likely to show."""

from envdeploy.breakage.hard.code import Code, Source
from envdeploy.breakage.hard.compiling import Build, Step
from envdeploy.breakage.hard.flags import likely_flags
from envdeploy.breakage.hard.shadows import shadowed_dependencies
from envdeploy.breakage.inventory import Dist, File, Inventory

PROGRAM = """\
#ifndef GUARD
#define GUARD
double unused(double x) { return exp(x) + 1e-300; }
double score(double x) {
#ifdef TWO_SIDED
    x /= 2;
#else
    x = log(x) + stream.floor(x); // runs
#endif
#if STATES > 1
    x += my_ceil(x); // runs
#else
    x = 0;
#endif
#ifndef NDEBUG
    check(x); // runs
#endif
#ifdef TRACE
    scanf("%f", &y); // runs
#endif
#ifndef NEVER
    x++;
#endif
}
#endif
"""


def flags(language):
    executed = {number: ["e"] for number, line in enumerate(PROGRAM.split("\n"), start=1) if line.endswith("runs")}
    step = Step("/", ("gcc", "-DTRACE", "-DSTATES=3", "-DUNMENTIONED", "-DNDEBUG", "-c", "a.c"))
    return likely_flags(Code([Source(language, ["/a.c"], PROGRAM, executed)], Build([step], {})))


def test_flags_bear_on_executed_lines_or_undo_the_builds_own():
    assert flags("c") == ["-Dlog=log10", "-USTATES -DSTATES=2", "-DTWO_SIDED", "-Dfloat=double", "-UTRACE"]
    assert flags("python") == []


def test_a_dependency_that_is_held_back_comes_first_and_then_the_one_most_in_use():
    files = [
        File(path=f"/site/{name}/{at}.py", size=1, mode=0, links=[], twins=[], deb=None, dist=dist)
        for name, count in (("little", 1), ("much", 3), ("held_back", 2))
        for dist in [Dist(name=name, version="2.0", site="/site", python="python", local=False)]
        for at in range(count)
    ]
    inventory = Inventory("/workspace", "pip install little much 'Held-Back<3'", {}, {}, files)
    targets = [damage.target for damage in shadowed_dependencies(inventory)]
    assert targets == ["held_back>2.0", "much<2.0", "little<2.0", "held_back<2.0", "much>2.0", "little>2.0"]
