"""Passes generated PCR experiments through the scripts."""

import re
from xml.etree import ElementTree

import kit


def script(name, *arguments, stdin=""):
    return kit.run(["perl", "%s/%s.pl" % (kit.WORKSPACE, name), *arguments], stdin)


def table(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def tags(**fields):
    return "".join("<%s>%s</%s>" % (name, text, name) for name, text in fields.items())


def record(kind, name, content):
    return '<%s id="%s">%s%s</%s>' % (kind, name, tags(id=name), content, kind)


def snps(draw):
    return [("snp%d" % n, 40 + 25 * n + draw.integer(0, 20), draw.choice("MRWSYK")) for n in range(3)]


def experiment(draw, samples):
    """Writes a file with one PCR product, which has three SNPs."""
    bases, variants = draw.text(160, "ACGT"), snps(draw)
    design = tags(
        source=tags(accession="AB%d" % draw.integer(1000, 9999)),
        range="1-160",
        seq=bases,
        primer1=tags(oligo="left", seq=bases[:20], tm=draw.integer(50, 65)),
        primer2=tags(oligo="right", seq=draw.text(20, "ACGT"), tm=draw.integer(50, 65)),
    )
    use = tags(seq=bases, revcomp=0)
    for name, place, code in variants:
        use += record("snp", name, tags(pos=place, amb=code, rank=draw.integer(1, 6)))
    for number in range(samples):
        calls = [tags(genotype=tags(snp_id=name, amb=draw.choice("ACGT" + code))) for name, _, code in variants]
        use += record("sample", "hen%d" % number, "".join(calls))
    product = record("pcr", "pcr1", tags(project="hens", design=design, use=use))
    return kit.write("in.mipe", tags(mipe=tags(version="1.0") + product))


def leaves(xml):
    elements = ElementTree.fromstring(xml.strip()).iter()
    return ["%s=%s" % (element.tag, (element.text or "").strip()) for element in elements if not len(element)]


@kit.feature("report")
def primers_and_snps(draw):
    path = experiment(draw, 0)
    return script("mipe2putativesbeprimers", path).split(), script("mipe2snps", path).split()


@kit.feature("report")
def genotypes(draw):
    return script("mipe2genotypes", experiment(draw, 4)).split()


@kit.feature("edit")
def additions(draw):
    variant = ["pcr1", "new", draw.integer(115, 125), draw.choice("MRWSYK"), draw.integer(1, 6), "resequenced"]
    kit.write("more.mipe", script("snp2mipe", experiment(draw, 2), stdin=table([variant])))
    calls = [["pcr1", hen, snp, draw.choice("ACGT")] for hen in ("hen1", "hen7") for snp in ("snp0", "new")]
    return leaves(script("genotype2mipe", "more.mipe", stdin=table(calls)))


@kit.feature("import")
def tables(draw):
    bases, variants = draw.text(160, "ACGT"), snps(draw)
    product = ["pcr1", "20050101", "hens;ducks", "Ann", "chicken", "accession", "AB%d" % draw.integer(1000, 9999)]
    product += [bases, "left", bases[:20], 58, "right", draw.text(20, "ACGT"), 60, "designed", bases, 0, "used", "done"]
    assays = [
        ["pcr1", name, draw.choice(("sbe", "rflp")), "assay", "EcoRI", "oligo", draw.text(18, "ACGT"), "TT", "F", "ok"]
        for name, _, _ in variants
    ]
    xml = script(
        "csv2mipe",
        kit.write("pcr.csv", table([product])),
        kit.write("snp.csv", table(["pcr1", *variant, "seen;checked"] for variant in variants)),
        kit.write("assay.csv", table(assays)),
    )
    return leaves(xml), script("mipe2putativesbeprimers", kit.write("out.mipe", xml)).split()


@kit.feature("html")
def page(draw):
    """The words of the page, whatever its markup."""
    html = script("mipe2html", experiment(draw, 3))
    return re.sub("<[^>]*>", " ", html[html.index("PCR ID") :]).split()
