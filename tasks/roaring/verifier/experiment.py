"""probe.go does the work. Which kind of container holds each chunk is this source's own choice."""

import os
import shlex
import shutil

import kit


def probe(mode, draw):
    source = os.path.abspath(shutil.copy(os.path.join(kit.VERIFIER, "probe.go"), "."))
    workspace, program, source = map(shlex.quote, (kit.WORKSPACE, os.path.abspath("probe"), source))
    kit.run(f"cd {workspace} && go build -o {program} {source}")
    return kit.run(["./probe", mode, draw.seed()]).splitlines()


@kit.feature("compress")
def containers(draw):
    return probe("compress", draw)


@kit.feature("combine")
def set_operations(draw):
    return probe("combine", draw)


@kit.feature("store")
def formats(draw):
    return probe("store", draw)
