"""Sampling in RNAcalibrate and RNAeffective is seeded by the clock, so fits are made to given databases."""

import re

import kit

PARTNER = dict(zip("ACGU", "UGCA"))


def fasta(path, sequences):
    return kit.write(path, "".join(">%s%d\n%s\n" % (path, i, text) for i, text in enumerate(sequences)))


def target_of(draw, query, flank=30, sites=1):
    """Each site pairs with the query, but for a mismatch and a bulge."""
    text = draw.text(flank, "ACGU")
    for _ in range(sites):
        site = [PARTNER[base] for base in reversed(query)]
        site[draw.integer(3, 6)] = draw.choice("ACGU")
        site.insert(draw.integer(9, 12), draw.text(draw.integer(1, 4), "AC"))
        text += "".join(site) + draw.text(flank, "ACGU")
    return text


def search(*options):
    """The energy, p-value, position and drawing of each hit."""
    rows = [line.split(":") for line in kit.run(["RNAhybrid", "-c", "-m", 400, *options]).splitlines()]
    return [[row[0], row[2], float(row[4]), float(row[5]), int(row[6]), kit.digest(row[7:])] for row in rows]


@kit.feature("duplexes")
def all_against_all(draw):
    targets = fasta("t", [draw.text(draw.integer(80, 160), "ACGU") for _ in range(4)])
    queries = fasta("q", [draw.text(draw.integer(19, 24), "ACGU") for _ in range(3)])
    return search("-s", "3utr_human", "-t", targets, "-q", queries)


@kit.feature("duplexes")
def several_sites(draw):
    query = draw.text(22, "ACGU")
    target = target_of(draw, query, sites=3)
    return search("-s", "3utr_fly", "-b", 4, target, query), search("-s", "3utr_worm", "-e", -22, target, query)


@kit.feature("duplexes")
def constraints(draw):
    query = draw.text(22, "ACGU")
    target = target_of(draw, query)
    choices = (["-f", "2,7"], ["-u", 1, "-v", 1], ["-u", 3, "-v", 6], ["-p", 0.9])
    return [search("-d", "2.4,0.3", *options, target, query) for options in choices]


@kit.feature("duplexes")
def long_report(draw):
    query = draw.text(21, "ACGU")
    text = kit.run(["RNAhybrid", "-d", "2.5,0.3", target_of(draw, query), query])
    return [line.rstrip() for line in text.splitlines() if line.strip() and not line.startswith("p-value")]


def database(draw):
    """The fit needs a sequence that hardly binds."""
    return fasta("t", ["A" * 40] + [draw.text(draw.integer(35, 55), "ACGU") for _ in range(70)])


def balanced_query(draw):
    return "".join(draw.shuffled("AAAACCCCCGGGGGGGGUUUUU"))


def calibrate(*options):
    rows = [line.split() for line in kit.run(["RNAcalibrate", "-m", 400, *options]).splitlines()]
    return [[int(row[1]), float(row[2]), float(row[3])] for row in rows]


@kit.feature("statistics")
def fits(draw):
    queries = fasta("q", [balanced_query(draw) for _ in range(2)])
    return calibrate("-u", 4, "-v", 4, "-t", database(draw), "-q", queries)


@kit.feature("statistics")
def fit_and_search(draw):
    query, limits = balanced_query(draw), ["-u", 2, "-v", 3]
    [(used, location, scale)] = calibrate(*limits, "-t", database(draw), query)
    hits = search(*limits, "-d", "%f,%f" % (location, scale), draw.text(120, "ACGU"), query)
    return used, location, scale, hits[0][2], hits[0][4:]


@kit.feature("statistics")
def effective_number(draw):
    targets = fasta("t", [draw.text(50, "ACGU") for _ in range(2)])
    queries = fasta("q", [draw.text(25, "ACGU") for _ in range(8)])
    text = kit.run(["RNAeffective", "-k", 20, "-u", 2, "-v", 2, "-s", "-t", targets, "-q", queries])
    return 0.99 < float(re.search(r"Effective number: (\S+)", text).group(1)) < 2.01


def plot(draw, kind):
    query = draw.text(22, "ACGU")
    targets, queries = fasta("t", [target_of(draw, query)]), fasta("q", [query])
    return search("-s", "3utr_worm", "-g", kind, "-t", targets, "-q", queries)


@kit.feature("plots")
def postscript(draw):
    hits, text = plot(draw, "ps"), kit.read("t0_q0_1.ps")
    labels = re.findall(r"\((.*)\) \S+ \S+ S", text)
    ends = [[float(x), float(y)] for x, y in re.findall(r"(\S+) (\S+) L\b", text)]
    assert labels and ends, "the plot is empty"
    return hits, " ".join(labels), kit.sketch(ends)[:2]


@kit.feature("plots")
def bitmaps(draw):
    hits, png, jpeg = plot(draw, "all"), kit.read("t0_q0_1.png"), kit.read("t0_q0_1.jpg")
    return hits, png[1:4], len(png) > 300, jpeg.startswith("\xff\xd8"), len(jpeg) > 1000
