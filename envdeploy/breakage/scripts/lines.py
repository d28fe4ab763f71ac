"""Runs in a fork of a deployment. It says which lines of Python, Perl, C and C++ each experiment executes."""

from __future__ import annotations

import glob
import json
import os
import subprocess
import sys

FOLDER = "/tmp/lines"
# For the deployment's Python, which may be 2.7.
PYTHON = """\
import atexit, json, os, sys
with open("/tmp/lines/wanted") as file:
    wanted = set(json.load(file))
seen, paths = set(), {}
def line(frame, event, _):
    seen.add((frame.f_code.co_filename, frame.f_lineno))
    return line
def call(frame, event, _, real=os.path.realpath):
    name = frame.f_code.co_filename
    if name not in paths:
        paths[name] = real(name)
    return line if paths[name] in wanted and frame.f_code.co_flags & 1 else None  # Only in functions.
def write():
    sys.settrace(None)
    with open("/tmp/lines/%d.seen" % os.getpid(), "a") as file:
        file.writelines("%s %d\\n" % (paths[name], number) for name, number in seen)
atexit.register(write)
sys.settrace(call)
"""
PERL = """\
package DB;
my %seen;
sub DB { my (undef, $file, $line) = caller; $seen{"$file $line"} = 1 }
END { local ($,, $\\, $?); open my $out, ">>", "/tmp/lines/$$.seen"; print $out "$_\\n" for keys %seen; close $out }
$DB::trace = 1;
"""


def interpreted(wanted: list[str]) -> set[tuple[str, int]]:
    found = set()
    for path in glob.glob(FOLDER + "/*.seen"):
        with open(path, errors="replace") as file:
            places = [line.rstrip("\n").rpartition(" ") for line in file]
        os.unlink(path)
        real = {name: os.path.realpath(name) for name in {name for name, _, _ in places}}
        found |= {(real[name], int(number)) for name, _, number in places if real[name] in wanted and number.isdigit()}
    return found


def compiled(workspace: str) -> set[tuple[str, int]]:
    counts = [path for root in (workspace, "/tmp") for path in glob.glob(root + "/**/*.gcda", recursive=True)]
    found = set()
    for path in set(counts):
        printed = subprocess.run(["gcov", "--json-format", "--stdout", path], capture_output=True).stdout
        os.unlink(path)
        for unit in map(json.loads, printed.splitlines()):
            for file in unit["files"]:
                source = os.path.normpath(os.path.join(unit.get("current_working_directory", "/"), file["file"]))
                found |= {(source, line["line_number"]) for line in file["lines"] if line["count"]}
    return found


def main(workspace: str, wanted: list[str], runs: dict[str, tuple[str, str]]) -> None:
    os.makedirs(FOLDER + "/Devel")
    for name, text in (("wanted", json.dumps(wanted)), ("sitecustomize.py", PYTHON), ("Devel/Lines.pm", PERL)):
        with open(f"{FOLDER}/{name}", "w") as file:
            file.write(text)
    compiled(workspace)  # What the build itself ran does not count.
    search = ":".join(filter(None, [FOLDER, os.environ.get("PYTHONPATH")]))
    lines: dict[str, dict[int, list[str]]] = {}
    for name, (command, seed) in runs.items():
        variables = dict(os.environ, ENVDEPLOY_SEED=seed, PYTHONPATH=search, PERL5OPT=f"-I{FOLDER} -d:Lines")
        subprocess.run(["bash", "-c", command], cwd=workspace, env=variables, capture_output=True)
        for path, number in interpreted(wanted) | compiled(workspace):
            lines.setdefault(path, {}).setdefault(number, []).append(name)
    print(json.dumps(lines))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
