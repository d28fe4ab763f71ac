"""Repairs generated reads that have each of TopHat's faults."""

import gzip
import os
import re
import struct
import sys

import kit


def bam(path, header, rows):
    import pysam

    kit.write("rows.sam", "".join("\t".join(map(str, row)) + "\n" for row in header + rows))
    with pysam.AlignmentFile("rows.sam") as source, pysam.AlignmentFile(path, "wb", template=source) as target:
        for read in source:
            target.write(read)


def records(path):
    import pysam

    fields = ("query_name", "flag", "reference_id", "reference_start", "mapping_quality")
    fields += ("next_reference_id", "next_reference_start", "query_sequence")
    with pysam.AlignmentFile(path) as file:
        return [[getattr(read, field) for field in fields] for read in file.fetch(until_eof=True)]


def repair(draw, mapped_file="accepted_hits.bam", unmapped_file="unmapped.bam", options=()):
    header = [["@HD", "VN:1.0"]] + [["@SQ", "SN:chr%d" % n, "LN:%d" % draw.integer(6000, 9000)] for n in (1, 2)]
    header.append(["@PG", "ID:TopHat", "VN:2.0.%d" % draw.integer(1, 14), "CL:tophat"])
    faults = ["both", "one", "orphan"] * 2 + [draw.choice(("both", "one", "orphan")) for _ in range(draw.integer(2, 8))]
    mapped, unmapped = [], []
    for number, fault in enumerate(draw.shuffled(faults)):
        name, has_suffix = "r%d%s" % (number, draw.text(4, "abcdefgh")), draw.uniform() < 0.5
        for mate, flag in ((1, 69), (2, 133))[: 2 if fault == "both" else 1]:
            label = "%s/%d" % (name, mate) if has_suffix else name
            unmapped.append([label, flag, "*", 0, 255, "*", "*", 0, 0, draw.text(20, "ACGT"), "I" * 20])
        if fault == "one":
            place = [draw.choice(("chr1", "chr2")), draw.integer(10, 5000)]
            mapped.append([name, 137] + place + [50, "20M", "*", 0, 0, draw.text(20, "ACGT"), "I" * 20])
    os.mkdir("run")
    bam("run/" + mapped_file, header, mapped)
    bam("run/" + unmapped_file, header, unmapped)
    kit.run([sys.executable, kit.WORKSPACE + "/tophat-recondition.py", "run"] + list(options))


@kit.feature("reads")
def defaults(draw):
    repair(draw)
    return records("run/unmapped_fixup.bam")


@kit.feature("log")
def other_names(draw):
    os.mkdir("out")
    repair(draw, "hits.bam", "rest.bam", ["-m", "hits.bam", "-u", "rest.bam", "-r", "out", "-l", "log", "-q"])
    counts = re.findall(r" (\d+)\n", kit.read("log").split("statistics:")[1])
    return [int(count) for count in counts], records("out/rest_fixup.bam")


@kit.feature("header")
def programs(draw):
    repair(draw)
    with gzip.open("run/unmapped_fixup.bam") as file:
        text = file.read(struct.unpack("<4si", file.read(8))[1]).decode()
    lines = [line.split("\t")[1:] for line in text.splitlines() if line.startswith(("@SQ", "@PG"))]
    lines = [dict(field.split(":", 1) for field in line) for line in lines]
    assert "tophat-recondition.py run" in lines[-1].get("CL", ""), "the header does not list the script"
    return [[line.get(tag) for tag in ("SN", "LN", "ID", "VN")] for line in lines], records("run/unmapped_fixup.bam")
