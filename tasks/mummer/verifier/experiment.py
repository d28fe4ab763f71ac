"""Rearranged genomes with repeats and worn stretches, where clustering and extension have many choices to make."""

import os
import re

import kit
import problem

BASES = "ACGT"


def summary(text):
    """Some reports name their input by its full path."""
    lines = [line.split() for line in text.replace(os.getcwd() + "/", "").splitlines() if line.strip()]
    return f"{len(lines)} lines, {kit.digest(lines)}"


def reports(*commands):
    return {command: summary(kit.run(command.split())) for command in commands}


def contents(*names):
    return {name: summary(kit.read(name)) for name in names}


def fasta(name, **sequences):
    lines = []
    for title, bases in sequences.items():
        lines += [">" + title, *(bases[start : start + 60] for start in range(0, len(bases), 60))]
    kit.write(name, "\n".join(lines) + "\n")


def reverse(bases):
    return bases[::-1].translate(str.maketrans(BASES, BASES[::-1]))


def worn(draw, bases, rate):
    """Substitutions, and short insertions and deletions."""
    for _ in range(int(len(bases) * rate)):
        place = draw.integer(0, len(bases) - 1)
        lost, gained = draw.choice([(1, 1)] * 6 + [(1, 0), (0, 1), (4, 0), (0, 3)])
        bases = bases[:place] + draw.text(gained, BASES) + bases[place + lost :]
    return bases


def genomes(draw, plasmid=True):
    """The query's contigs have an inversion, a duplication, an insertion, a shorter tandem repeat and unknown bases."""
    a, b, c, d, e, f = (draw.text(draw.integer(450, 750), BASES) for _ in range(6))
    repeat, unit = draw.text(170, BASES), draw.text(draw.integer(9, 17), BASES)
    first, second = a + repeat + b + unit * 7 + c + worn(draw, repeat, 0.03) + d, e + reverse(repeat) + f
    fasta("ref.fa", **({"chromosome": first, "plasmid": second} if plasmid else {"chromosome": first + second}))
    fasta(
        "qry.fa",
        one=worn(draw, a + repeat + b[:200], 0.02) + worn(draw, b[200:], 0.14) + unit * 4 + worn(draw, c[:300], 0.03),
        two=reverse(worn(draw, c[250:] + repeat + d[:220] + draw.text(70, BASES) + d[220:], 0.04)),
        three=worn(draw, e[:250] + "N" * 12 + e[262:] + reverse(f[:300]) + f[300:] + a[100:330], 0.035),
    )


@kit.feature("match")
def maximal_matches(draw):
    """Their order follows the suffix tree."""
    genomes(draw)
    options = ("-mum -b -c -l 14", "-maxmatch -l 9 -n -L", "-mumreference -r -s -F -l 12", "-maxmatch -b -l 17")
    return reports(*(f"mummer {each} ref.fa qry.fa" for each in options))


@kit.feature("match")
def repeats(draw):
    genomes(draw, plasmid=False)
    return reports("repeat-match -n 10 ref.fa", "repeat-match -f -n 14 ref.fa", "repeat-match -t -n 5 ref.fa")


@kit.feature("match")
def clusters(draw):
    genomes(draw, plasmid=False)
    matches = kit.run("mummer -maxmatch -b -l 10 ref.fa qry.fa")
    return [
        summary(kit.run("mgaps " + each, matches)) for each in ("-l 40", "-l 25 -s 60 -d 2 -f 0.1", "-e -l 90 -s 150")
    ]


@kit.feature("align")
def nucleotides(draw):
    genomes(draw)
    kit.run(f"nucmer --maxmatch -l 14 -c {draw.integer(35, 65)} -b {draw.integer(60, 120)} -p out ref.fa qry.fa")
    kit.write("best.delta", kit.run("delta-filter -1 out.delta"))
    return contents("out.delta", "best.delta"), reports(
        "delta-filter -g -i 90 out.delta",
        "show-coords -r -c -l -o out.delta",
        "show-snps -l -r -x 3 best.delta",
        "show-aligns out.delta chromosome one",
        "show-diff best.delta",
        "show-tiling -a -i 80 -v 40 -V 5 -l 100 out.delta",
    )


@kit.feature("align")
def proteins(draw):
    genomes(draw)
    kit.run(f"promer -x {draw.integer(1, 3)} -p out ref.fa qry.fa")
    return contents("out.delta"), reports("show-coords -k -T -r out.delta")


@kit.feature("align")
def planted_snps(draw):
    fasta("ref.fa", reference=problem.REFERENCE)
    fasta("qry.fa", query=problem.QUERY)
    kit.run("nucmer -p out ref.fa qry.fa")
    return [" ".join(line.split()[:4]) for line in kit.run("show-snps -H -T out.delta").splitlines()]


@kit.feature("gaps")
def aligned_gaps(draw):
    found = []
    for _ in range(2):
        genomes(draw, plasmid=False)
        kit.run("run-mummer3 ref.fa qry.fa out")
        # Where a region ends is a tie between floats, which fused multiply-adds break in another way.
        kit.write("out.align", re.sub(r"Region:.*", "Region:", kit.read("out.align")))
        found.append(contents("out.out", "out.gaps", "out.align", "out.errorsgaps"))
    return found


def plot(words):
    # Without a gnuplot that suits it, the script may fail after it has written the data.
    kit.run(f"mummerplot --postscript -p plot {words} || test -f plot.rplot")
    return contents("plot.fplot", "plot.rplot")


@kit.feature("plot")
def plotted_matches(draw):
    genomes(draw, plasmid=False)
    kit.run("mummer -maxmatch -b -c -l 11 ref.fa qry.fa >matches")
    return plot("-Q qry.fa matches")


@kit.feature("plot")
def plotted_alignments(draw):
    genomes(draw)
    kit.run("nucmer -l 15 -c 40 -p out ref.fa qry.fa")
    return plot("--filter -R ref.fa -Q qry.fa out.delta")
