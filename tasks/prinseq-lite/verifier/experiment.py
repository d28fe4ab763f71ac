"""Cleans and summarises generated reads, which have stretches of low complexity."""

import glob
import json
import re

import kit


def perl(name, *arguments):
    return kit.run(["perl", "%s/prinseq-%s.pl" % (kit.WORKSPACE, name), *arguments])


def reads(draw, count):
    records = []
    for number in range(count):
        repeat = (draw.text(draw.integer(1, 4), "ACGT") * 120)[: draw.integer(10, 120)]
        bases = draw.text(draw.integer(30, 90), "ACGT") + repeat + draw.text(draw.integer(40, 70), "ACGT")
        bases += "A" * draw.choice((0, 0, 9))
        scores = "".join(chr(33 + max(2, 40 - draw.integer(0, place // 5))) for place in range(len(bases)))
        records += [(number, copy, bases, scores) for copy in range(1 if number % 9 else 2)]
    return kit.write("reads.fastq", "".join("@r%d_%d\n%s\n+\n%s\n" % record for record in records))


def statistics(path, kinds):
    perl(
        "lite", "-fastq", path, "-graph_data", "data.gd", "-graph_stats", kinds, "-out_good", "null", "-out_bad", "null"
    )
    return json.loads("".join(line for line in kit.read("data.gd").splitlines() if not line.startswith("#")))


@kit.feature("report")
def html(draw):
    data = statistics(reads(draw, 40), "ld,sc")
    perl("graphs-noPCA", "-i", "data.gd", "-html_all", "-o", "report")
    page = kit.read("report.html")
    means = re.findall(r"([\d.]+) &plusmn; ([\d.]+)", page)
    assert means and page.count("iVBORw0KGgo") >= 3, "the report is incomplete"
    return means, data["compldust"], data["complentropy"]


def kept(path, *options):
    """Without names, since either of two duplicates may stay."""
    perl("lite", "-fastq", path, "-out_good", "good", "-out_bad", "null", *options)
    bases = sorted(kit.read("good.fastq").splitlines()[1::4])
    return len(bases), kit.digest(bases)


@kit.feature("filter")
def by_dust(draw):
    result = kept(reads(draw, 100), "-lc_method", "dust", "-lc_threshold", 12, "-derep", 1)
    statistics("good.fastq", "ld")
    perl("graphs-noPCA", "-i", "data.gd", "-png_all", "-o", "plot")
    assert kit.read("plot_ld.png")[1:4] == "PNG"
    return result


@kit.feature("filter")
def by_entropy_after_trimming(draw):
    trimming = ("-trim_qual_right", 25, "-trim_qual_window", 3, "-trim_tail_right", 5, "-min_len", 90)
    return kept(reads(draw, 100), "-lc_method", "entropy", "-lc_threshold", 65, *trimming)


@kit.feature("components")
def dinucleotides(draw):
    data = statistics(reads(draw, 30), "dn")
    perl("graphs", "-i", "data.gd", "-png_all", "-o", "plot")
    assert all(kit.read("plot_%s.png" % name)[1:4] == "PNG" for name in ("pm", "pv", "or"))
    return sorted(glob.glob("*.png")), {name: float(odds) for name, odds in data["dinucodds"].items()}
