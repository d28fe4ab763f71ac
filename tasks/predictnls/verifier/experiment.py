"""Scans generated proteins that have known signals planted in them."""

import re

import kit

SIGNALS = ("RRMKWKK", "RVHPYQR", "KRPACTLKPECVQQLLVCSQEAKK")
BINDERS = ("RKRKRK", "RRMKAKK", "KRMRSR", "RRTAQKK", "ARKRKKR", "RRRKKR", "DKARRKM")


def script(name, *arguments):
    return kit.run(["perl", kit.WORKSPACE + "/" + name, *arguments])


def protein(draw, signals):
    return "".join(draw.text(draw.integer(30, 45), "ACDEFGHILMNQSTVWY") + signal for signal in [*signals, ""])


def predict(sequence, *options):
    """The signals with their places, and the words of the report, whose statistics come in any order."""
    script("predictnls", "fileIn=" + kit.write("in.fa", ">query\n%s\n" % sequence), "fileOut=report", *options)
    report = kit.read("report")
    return sorted(re.findall(r"\| *([A-Z]+)\| *(\d+)\|", report)), kit.digest(" ".join(sorted(report.split())))


@kit.feature("signals")
def both_reports(draw):
    found = predict(protein(draw, draw.shuffled(["PKKKRKV", draw.choice(SIGNALS)])), "html=2", "fileSummary=summary")
    marked = re.search("<PRE>(.*?)</PRE>", kit.read("report.html"), re.S).group(1)
    marked = re.sub("<span[^>]*>(.)</span>", lambda match: match.group(1).lower(), marked)
    return found, marked.split(), kit.read("summary").strip()


@kit.feature("signals")
def no_signal(draw):
    return predict(draw.text(80, "ADEGLSTV"), "fileSummary=summary"), kit.read("summary").strip()


@kit.feature("binding")
def statistics(draw):
    found = predict(protein(draw, draw.shuffled(list(BINDERS))[:3]), "nlsdat=raw")
    rows = [line.split() for line in kit.read("raw").splitlines() if not line.startswith("#")]
    return found, "predicted to bind DNA" in kit.read("report"), sorted(row[1:6] + row[8:] for row in rows)


@kit.feature("search")
def new_motif(draw):
    motif = draw.text(2, "AGLS") + "x" + draw.text(2, "DEPTV")
    hits = [line for line in script("grep_NLS_update.pl", "mode=1", motif).splitlines() if "\t" in line]
    assert hits, "no protein has the motif"
    return hits[:3], kit.digest(" ".join(sorted(hits))), kit.read("Motif_Stat").splitlines()[-1].split()[:4]


@kit.feature("search")
def several_proteins(draw):
    records = [">p%d\n%s\n" % (number, protein(draw, [draw.choice(SIGNALS + BINDERS)])) for number in range(3)]
    return script("grep_NLS_update.pl", "mode=2", kit.write("in.fa", "".join(records))).split()
