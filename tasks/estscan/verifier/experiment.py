"""Trains on generated mRNAs with a codon bias, and scans damaged ones."""

import itertools
import os
import re

import kit

CODONS = sorted({"".join(bases) for bases in itertools.product("ACGT", repeat=3)} - {"TAA", "TAG", "TGA"})


def messenger(draw, usage):
    leader, trailer = draw.text(draw.integer(50, 90), "ACGT"), draw.text(draw.integer(70, 120), "AACGTT")
    coding = "ATG" + "".join(draw.choice(usage) for _ in range(draw.integer(90, 150))) + draw.choice(("TAA", "TGA"))
    return len(leader) + 1, len(leader) + len(coding), leader + coding + trailer


def fasta(records):
    return "".join(">%s\n%s\n" % (head, "\n".join(re.findall(".{1,60}", bases))) for head, bases in records)


def train(draw, *options):
    usage = CODONS + draw.shuffled(CODONS)[:18] * 12
    os.makedirs("data/Isochores")
    genes = [messenger(draw, usage) for _ in range(50)]
    records = [("m%d CDS: %d %d" % (i, start, end), bases) for i, (start, end, bases) in enumerate(genes)]
    kit.write("data/Isochores/mrna0-100_mr30.seq", fasta(records))
    kit.write("conf", '$organism = "X"; $datadir = "data"; $smatfile = "model"; @isochore_borders = (0, 100); 1;\n')
    kit.run(["perl", kit.WORKSPACE + "/build_model", "-q", *options, "conf"])
    assert "FORMAT" in kit.read("model"), "the model is empty"
    return usage


def tables():
    parts = [part.splitlines() for part in kit.read("model").split("FORMAT:")[1:]]
    return [[lines[0].split(), lines[1].split(), kit.digest(" ".join(lines[1:]).split())] for lines in parts]


@kit.feature("model")
def hexamers(draw):
    train(draw)
    return tables()


@kit.feature("model")
def other_profiles(draw):
    train(draw, "-t", 4, "-p", 3, "-s", -60, "-l", 5, "-r", 1)
    return tables()


def scan(*options):
    text = kit.run([kit.WORKSPACE + "/estscan", "-M", "model", *options, "tags"])
    assert ">" in text, "nothing was found"
    return re.findall(r"(?m)^>.*", text), kit.digest(text)


@kit.feature("scan")
def frame_shifts(draw):
    usage, tags = train(draw, "-t", 4), []
    for number in range(8):
        start, _, bases = messenger(draw, usage)
        place = start + draw.integer(80, 180)
        bases = bases[:place] + draw.choice(("", "AC", "N")) + bases[place + 1 :]
        tags.append(("t%d" % number, bases if number % 3 else bases[::-1].translate(str.maketrans("ACGT", "TGCA"))))
    kit.write("tags", fasta(tags))
    return scan(), scan("-t", "-"), scan("-S", "-n", "-d", -30, "-i", -30)


@kit.feature("prepare")
def redundancy(draw):
    shared = draw.text(draw.integer(60, 120), "ACGT")
    records = [("m%d CDS: 50 250" % i, draw.text(100, "ACGT") + shared + draw.text(80, "ACGT")) for i in range(6)]
    text = kit.run([kit.WORKSPACE + "/maskred", "-m", 30], fasta(records))
    return text.count("N"), kit.digest(text)
