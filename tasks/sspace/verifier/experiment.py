"""Cuts a generated genome into contigs of distinct lengths, and has them joined again."""

import glob
import re
import struct
import zlib

import kit

READ, INSERT = 40, 300


def reverse(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def assembly(draw, gaps):
    """A genome, and where its contigs lie in it. A negative gap is an overlap."""
    spans, start = [], 200
    for rank, gap in zip(draw.shuffled(range(len(gaps) + 1)), gaps + [0]):
        end = start + 700 + 250 * rank + draw.integer(0, 20)
        spans.append((start, end))
        start = end + gap
    genome = draw.text(start + 200, "ACGT")
    kit.write("contigs.fa", "".join(">c%d\n%s\n" % (i, genome[a:b]) for i, (a, b) in enumerate(spans)))
    return genome, spans


def bridges(draw, spans, counts):
    """The ends of fragments that reach from each contig into the next."""
    starts = [end - draw.integer(110, 160) for (_, end), count in zip(spans, counts) for _ in range(count)]
    return [(start, start + INSERT + draw.integer(-6, 6)) for start in starts]


def library(genome, fragments):
    mates = [(genome[a : a + READ], reverse(genome[b - READ : b])) for a, b in fragments]
    for side in (0, 1):
        records = ("@r%d\n%s\n+\n%s\n" % (i, pair[side], "I" * READ) for i, pair in enumerate(mates))
        kit.write("reads%d.fq" % side, "".join(records))
    kit.write("libraries", "lib reads0.fq reads1.fq %d 0.3 FR\n" % INSERT)


def scaffolds(*options):
    kit.run(["perl", kit.WORKSPACE + "/SSPACE_Basic.pl", "-l", "libraries", "-s", "contigs.fa", "-b", "out", *options])
    return kit.read("out.final.evidence").split(), kit.digest(kit.read("out.final.scaffolds.fasta").split())


@kit.feature("scaffold")
def gaps_and_overlaps(draw):
    genome, spans = assembly(draw, [-18, -30] + [draw.integer(10, 60) for _ in range(5)])
    library(genome, bridges(draw, spans, [9, 12] + draw.shuffled([3, 5, 6, 8, 10])))
    return scaffolds()


@kit.feature("extend")
def into_the_gaps(draw):
    genome, spans = assembly(draw, [draw.integer(65, 70) for _ in range(3)])
    overhangs = [(end - READ + step, end + 400) for _, end in spans[:-1] for step in range(2, draw.integer(15, 30), 2)]
    library(genome, bridges(draw, spans, draw.shuffled([6, 9, 11])) + overhangs)
    return scaffolds("-x", 1, "-m", 20, "-o", 2)


def block(data):
    packer = zlib.compressobj(wbits=-15)
    body = packer.compress(data) + packer.flush()
    head = b"\x1f\x8b\x08" + struct.pack("<BIBBH2sHH", 4, 0, 0, 255, 6, b"BC", 2, len(body) + 25)
    return head + body + struct.pack("<II", zlib.crc32(data), len(data))


def bam(spans, fragments):
    header = "".join("@SQ\tSN:c%d\tLN:%d\n" % (i, b - a) for i, (a, b) in enumerate(spans)).encode()
    data = b"BAM\1" + struct.pack("<i", len(header)) + header + struct.pack("<i", len(spans))
    data += b"".join(struct.pack("<i3si", 3, b"c%d" % i, b - a) for i, (a, b) in enumerate(spans))
    for number, (first, last) in enumerate(fragments):
        for mate, place, flag in ((1, first, 0), (2, last - READ, 16)):
            contig = max(i for i, (start, _) in enumerate(spans) if start <= place)
            name = b"r%d/%d\0" % (number, mate)
            fields = (contig, place - spans[contig][0], len(name), 60, 4681, 1, flag, READ, -1, -1, 0)
            record = struct.pack("<iiBBHHHiiii", *fields) + name + struct.pack("<I", READ << 4)
            record += b"\x12" * (READ // 2) + b"\x28" * READ
            data += struct.pack("<i", len(record)) + record
    return kit.write("pairs.bam", block(data) + block(b""))


@kit.feature("bam")
def table_of_pairs(draw):
    _, spans = assembly(draw, [draw.integer(10, 60) for _ in range(4)])
    path = bam(spans, bridges(draw, spans, draw.shuffled([6, 8, 10, 12])))
    kit.run(["perl", kit.WORKSPACE + "/tools/sam_bam2tab.pl", path, "/1", "/2", "pairs.tab"])
    assert kit.read("pairs.tab"), "no pairs"
    kit.write("libraries", "lib TAB pairs.tab %d 0.3 FR\n" % INSERT)
    return kit.digest(kit.read("pairs.tab")), scaffolds()


def noisy(draw, offset):
    scores = [draw.integer(2, 15) if draw.uniform() < 0.1 else draw.integer(20, 40) for _ in range(60)]
    return draw.text(60, "ACGT"), "".join(chr(offset + score) for score in scores)


def trimmed(tool, text, *options):
    kit.run(["python", kit.WORKSPACE + "/tools/" + tool, "-f", kit.write("reads", text), *options])
    (path,) = glob.glob("*.trim.fa")
    reads = re.findall(r"(?m)^[ACGT]+$", kit.read(path))
    return [len(read) for read in reads], kit.digest(kit.read(path))


@kit.feature("trim")
def fastq(draw):
    return trimmed("TQSfastq.py", "".join("@r%d\n%s\n+\n%s\n" % (i, *noisy(draw, 33)) for i in range(60)), "-e", 33)


@kit.feature("trim")
def solexa_export(draw):
    lines = ("RUN\t4\t1\t%d\t522\t\t1\t%s\t%s\tNM\n" % (i, *noisy(draw, 64)) for i in range(60))
    return trimmed("TQSexport.py", "".join(lines), "-c", 18)
