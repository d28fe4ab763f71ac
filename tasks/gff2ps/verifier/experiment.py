"""Draws generated genes, and keeps the commands that place tracks, genes and exons."""

import re

import kit


def annotation(draw):
    """In each track, some genes overlap, some lie close and some far apart."""
    lines = []
    for source in ("known", "predicted"):
        for strand in "+-":
            start = draw.integer(100, 400)
            for number, gap in enumerate([draw.integer(15, 40), *draw.shuffled([-60, 30, 500, 900]), 0]):
                for _ in range(draw.integer(2, 4)):
                    end = start + draw.integer(100, 300)
                    name = "%s%s%d" % (source, "F" if strand == "+" else "R", number)
                    fields = ("chr", source, "exon", start, end, draw.integer(1, 99), strand, draw.integer(0, 2), name)
                    lines.append("\t".join(map(str, fields)) + "\n")
                    start = end + draw.integer(50, 200)
                start = end + gap
    return kit.write("genes.gff", "".join(lines))


def drawing(path, *options):
    text = kit.run(["bash", kit.WORKSPACE + "/gff2ps_v0.98l", "-v", "-O", "-o", *options, "--", path], codes=(0, 1))
    assert "%%Page:" in text, "nothing was drawn"
    lines = [line.strip() for line in text[text.index("%%Page:") :].splitlines()]
    commands = [line for line in lines if re.match(r"\d+ \d+ ", line) or line.endswith(" source")]
    genes = sum(line.endswith(" gp") for line in commands)
    assert genes, "no gene was drawn"
    return text.count("%%Page:"), sum(line.endswith(" source") for line in commands), genes, kit.digest(commands)


@kit.feature("draw")
def defaults(draw):
    return drawing(annotation(draw))


@kit.feature("pages")
def pages_and_blocks(draw):
    return drawing(annotation(draw), "-p", "-s", "a3", "-P", 2, "-B", 2)


@kit.feature("pages")
def zoom_on_one_strand(draw):
    return drawing(annotation(draw), "-S", draw.integer(500, 1000), "-E", draw.integer(3000, 4000), "-r")


@kit.feature("custom")
def colours_and_shapes(draw):
    colour, shape = draw.choice(("red", "darkgreen", "violet")), draw.choice(("arrow", "circle"))
    kit.write("style", "# F #\nexon::feature_color=%s\nexon::shape=%s\n" % (colour, shape))
    path = annotation(draw)
    styled = drawing(path, "-C", "style")
    assert styled != drawing(path), "the custom file had no effect"
    return styled
