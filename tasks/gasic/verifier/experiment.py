"""Runs the scripts on generated genomes and mappings."""

import os
import re
import runpy
import sys

import kit


def script(name, *arguments):
    return kit.run([sys.executable, os.path.join(kit.WORKSPACE, name)] + list(arguments))


def sam(path, length, places):
    """A place of 0 is an unmapped read."""
    lines = ["@HD\tVN:1.0", "@SQ\tSN:genome\tLN:%d" % length]
    for number, place in enumerate(places):
        where = "0\tgenome\t%d\t60\t40M" % place if place else "4\t*\t0\t0\t*"
        lines.append("r%d\t%s\t*\t0\t0\t%s\t%s" % (number, where, "ACGT" * 10, "I" * 40))
    return kit.write(path, "\n".join(lines) + "\n")


@kit.feature("correct")
def bootstrap(draw):
    import numpy

    names = ["a", "b", "c"]
    shared = [[1 if i == j else draw.uniform(0.1, 0.4) for j in range(3)] for i in range(3)]
    numpy.save("matrix.npy", [[[float(draw.uniform() < p) for _ in range(200)] for p in row] for row in shared])
    origins = [draw.choice((0, 0, 0, 1, 1, 2, None)) for _ in range(500)]
    for j, name in enumerate(names):
        sam(name + ".sam", 1000, [int(i is not None and draw.uniform() < shared[i][j]) for i in origins])
    path = os.path.join(kit.WORKSPACE, "correct_abundances.py")
    sys.path.insert(0, kit.WORKSPACE)
    sys.argv = [path, "-m", "matrix.npy", "-s", "%s.sam", "-b", "2", "-o", "out", kit.write("names", "\n".join(names))]
    numpy.random.seed(draw.seed())
    runpy.run_path(path, run_name="__main__")
    return [[float(word) for word in line.split()[1:]] for line in kit.read("out").splitlines()[1:]]


def mapped(draw, mapper, indexer):
    """Where the reads were placed. Some have errors near the part that Bowtie trims."""
    genome, reads = draw.text(3000, "ACGT"), []
    for number in range(40):
        start = draw.integer(0, 2900)
        bases = genome[start : start + 80] if number % 5 else draw.text(80, "ACGT")
        if mapper == "bowtie" and number % 2:
            bases = bases[:48] + draw.text(7, "ACGT") + bases[55:]
        reads.append("@r%02d\n%s\n+\n%s\n" % (number, bases, "I" * 80))
    kit.write("a.fa", ">a\n%s\n" % genome)
    kit.run(indexer)
    files = kit.write("names", "a\n"), kit.write("reads.fq", "".join(reads))
    script("run_mappers.py", "-m", mapper, "-i", "%s.fa", "-o", "./%s.sam", *files)
    rows = sorted(line.split() for line in kit.read("a.sam").splitlines() if not line.startswith("@"))
    assert rows, "nothing was mapped"
    return [[int(row[3]), row[5]] for row in rows]


@kit.feature("map")
def bowtie(draw):
    return mapped(draw, "bowtie", ["bowtie-build", "-q", "-t", 4, "a.fa", "a.fa"])


@kit.feature("map")
def bwasw(draw):
    return mapped(draw, "bwasw", ["bwa", "index", "a.fa"])


@kit.feature("quality")
def coverage(draw):
    length = draw.integer(2000, 3000)
    places = [draw.integer(1, length // 2) if draw.uniform() < 0.8 else 0 for _ in range(draw.integer(150, 250))]
    script("quality_check.py", "-o", "./", sam("sample.sam", length, places))
    assert kit.read("sample_coverage.png")[1:4] == "PNG"
    report = kit.read("sample_info.txt")
    return [float(number) for number in re.findall(r"\t([\d.]+)\n", report)], "Unnaturally" in report
