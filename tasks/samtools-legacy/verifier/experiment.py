"""No two reads of a sample start at the same place, so their sorted order is settled."""

import os
import shutil

import kit

NEXT = dict(zip("ACGT", "CGTA"))


def samtools(*words):
    return kit.run(["samtools", *words])


def summary(text):
    return [text.count("\n"), kit.digest(text)]


def reference(draw, length=400):
    genome = draw.text(length, "ACGT")
    kit.write("ref.fa", ">chr\n" + "".join(genome[i : i + 50] + "\n" for i in range(0, length, 50)))
    samtools("faidx", "ref.fa")
    return genome


def sample(draw, genome, starts, name="a", contig="chr", variants=()):
    """A sorted and indexed BAM file. A variant is a position and the chance that a read has it."""
    lines = ["@SQ\tSN:%s\tLN:%d" % (contig, len(genome)), "@RG\tID:%s\tSM:%s" % (name, name)]
    for start in draw.shuffled(starts):
        bases, cigar = list(genome[start : start + 50]), "50M"
        for place, chance in [*variants, (start + draw.integer(0, 49), 0.2)]:
            if 0 <= place - start < 50 and draw.uniform(0, 1) < chance:
                bases[place - start] = NEXT[genome[place]]
        if not variants and draw.uniform(0, 1) < 0.15:
            cut = draw.integer(10, 35)
            bases[cut : cut + 2], cigar = [], "%dM2D%dM" % (cut, 48 - cut)
        fields = [name + str(start), draw.choice((0, 16)), contig, start + 1, draw.integer(20, 60), cigar, "*", 0, 0]
        fields += ["".join(bases), draw.text(len(bases), "?ACEGI"), "RG:Z:" + name]
        lines.append("\t".join(map(str, fields)))
    samtools("view", "-bS", "-o", "unsorted.bam", kit.write("reads.sam", "\n".join(lines) + "\n"))
    samtools("sort", "unsorted.bam", name)
    samtools("index", name + ".bam")
    return name + ".bam"


def places(draw, count, low=0, high=350):
    return draw.shuffled(range(low, high))[:count]


def records(text):
    return "".join(line for line in text.splitlines(True) if not line.startswith("@"))


@kit.feature("alignments")
def queries(draw):
    path, start = sample(draw, reference(draw), places(draw, 80)), draw.integer(50, 250)
    whole, region = samtools("view", path), "chr:%d-%d" % (start, start + 40)
    return summary(whole), summary(samtools("view", "-q", 35, "-F", 16, path, region)), samtools("idxstats", path)


@kit.feature("alignments")
def base_alignment_quality(draw):
    path = sample(draw, reference(draw), places(draw, 60))
    return [summary(records(samtools("calmd", *options, path, "ref.fa"))) for options in (["-r"], ["-Aer"])]


@kit.feature("pileups")
def columns(draw):
    path = sample(draw, reference(draw), places(draw, 70))
    piles = [samtools("mpileup", *options, "-f", "ref.fa", path) for options in (["-s"], ["-B", "-q", 30])]
    return [summary(text) for text in [*piles, samtools("depth", path)]]


@kit.feature("pileups")
def merged_without_duplicates(draw):
    genome = reference(draw)
    paths = [sample(draw, genome, places(draw, 40, 0, 80), name) for name in "ab"]
    samtools("merge", "both.bam", *paths)
    samtools("rmdup", "-s", "both.bam", "unique.bam")
    return [samtools("flagstat", path).splitlines()[0] for path in ("both.bam", "unique.bam")]


@kit.feature("pileups")
def viewer(draw):
    path = sample(draw, reference(draw), places(draw, 15, 0, 60))
    os.environ["COLUMNS"] = "80"
    rows = samtools("tview", "-d", "T", "-p", "chr:20", path, "ref.fa").splitlines()
    return [row[:60] for row in rows[:3]]


def likelihoods(call):
    return [float(value) for one in call[9:] for value in one.split(":")[1].split(",")]


@kit.feature("variants")
def two_samples(draw):
    genome = reference(draw)
    sites = [start + draw.integer(0, 20) for start in (80, 150, 220, 290)]
    paths = [
        sample(draw, genome, places(draw, 130), name, variants=list(zip(sites, draw.shuffled((0, 0.5, 0.5, 1)))))
        for name in "ab"
    ]
    kit.run("samtools mpileup -uD -f ref.fa %s %s > raw.bcf" % tuple(paths))
    calls = [line.split("\t") for line in kit.run("bcftools view -vcg raw.bcf").splitlines() if line[0] != "#"]
    return [[" ".join(call[:5]), float(call[5]), sum(likelihoods(call))] for call in calls]


def phage():
    """A copy, since the index is written beside the genome."""
    shutil.copyfile("/data/lambda/lambda_virus.fa", "lambda.fa")
    samtools("faidx", "lambda.fa")
    contig = kit.read("lambda.fa.fai").split()[0]
    return contig, "".join(samtools("faidx", "lambda.fa", contig).splitlines()[1:])


@kit.feature("phage")
def simulated_pairs(draw):
    genome = phage()[1]
    mutations = kit.run(["wgsim", "-S", draw.seed(), "-N", 100, "lambda.fa", "1.fq", "2.fq"])
    return kit.digest(genome), summary(mutations), summary(kit.read("1.fq")), summary(kit.read("2.fq"))


@kit.feature("phage")
def pileup_on_a_gene(draw):
    (contig, genome), start = phage(), draw.integer(0, 48000)
    path = sample(draw, genome, places(draw, 50, start, start + 300), contig=contig)
    return summary(samtools("mpileup", "-f", "lambda.fa", path))
