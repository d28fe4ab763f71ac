"""Draws generated genomes, and measures the shapes in the SVG file."""

import re
import struct

import kit

CONFIGURATION = """
karyotype = genome.txt
<ideogram>
<spacing>
default = 0.01r
</spacing>
radius = 0.8r
thickness = 15p
fill = yes
%s
</ideogram>
<image>
<<include etc/image.conf>>
radius* = 200p
</image>
<<include etc/housekeeping.conf>>
color_lists_use* = no
%s
"""
PALETTE = """
<colors>
white = 255,255,255
black = 0,0,0
grey = 150,150,150
red = 200,30,30
blue = 30,30,200
</colors>
<fonts>
default = fonts/symbols/circossymbols.otf
</fonts>
<patterns>
<<include etc/patterns.conf>>
</patterns>
"""


def block(name, content="", **settings):
    return "<%s>\n%s%s</%s>\n" % (name, "".join("%s = %s\n" % pair for pair in settings.items()), content, name)


def circos(draw, ideogram, rest):
    lines = []
    for name in ("c1", "c2", "c3"):
        length, border = draw.integer(5000, 9000), draw.integer(1000, 4000)
        lines.append("chr - %s %s 0 %d blue" % (name, draw.text(5, "abcdefgh"), length))
        lines += ["band %s p p 0 %d red" % (name, border), "band %s q q %d %d grey" % (name, border, length)]
    kit.write("genome.txt", "\n".join(lines) + "\n")
    kit.run(["perl", kit.WORKSPACE + "/bin/circos", "-conf", kit.write("a.conf", CONFIGURATION % (ideogram, rest))])
    with open("circos.png", "rb") as file:
        assert struct.unpack(">x3s12xII", file.read(24)) == (b"PNG", 400, 400), "no bitmap of the right size"
    return kit.read("circos.svg")


def shapes(svg):
    """The count and the sum of the coordinates of each path and circle."""
    outlines = re.findall('<path d="([^"]*)"', svg) + re.findall("<circle (cx=.*?) r=", svg)
    assert outlines, "nothing was drawn"
    numbers = [[float(word) for word in re.findall(r"-?\d+\.?\d*", outline)] for outline in outlines]
    return sorted([len(row), sum(row)] for row in numbers)


def span(draw, name):
    start = draw.integer(100, 4000)
    return "%s %d %d" % (name, start, start + draw.integer(200, 800))


@kit.feature("ideograms")
def bands(draw):
    return shapes(circos(draw, "show_bands = yes\nfill_bands = yes", PALETTE))


@kit.feature("tracks")
def links_and_plots(draw):
    kit.write("links.txt", "".join("%s %s\n" % (span(draw, "c1"), span(draw, other)) for other in ("c2", "c3", "c3")))
    kit.write("values.txt", "".join("%s %.2f\n" % (span(draw, c), draw.uniform(0.1, 0.9)) for c in ("c1", "c2", "c3")))
    links = block("link", file="links.txt", radius="0.5r", color="red")
    data = {"file": "values.txt", "min": 0, "max": 1, "color": "black", "stroke_color": "black"}
    plots = block("plot", type="histogram", r0="0.75r", r1="0.95r", fill_color="red", **data)
    plots += block("plot", type="scatter", r0="0.55r", r1="0.7r", glyph="circle", fill_color="red", **data)
    return shapes(circos(draw, "", PALETTE + block("links", links) + block("plots", plots)))


@kit.feature("labels")
def typefaces(draw):
    kit.write("genes.txt", "%s %s\n" % (span(draw, "c2"), draw.text(4, "klmnop")))
    genes = block("plot", type="text", file="genes.txt", r0="0.3r", r1="0.9r", label_font="serif", label_size="12p")
    ideogram = "show_label = yes\nlabel_font = default\nlabel_radius = 1.05r\nlabel_size = 12\nlabel_parallel = yes"
    svg = circos(draw, ideogram, "<<include etc/colors_fonts_patterns.conf>>\n" + block("plots", genes))
    labels = re.findall('<text [^>]*font-family="([^"]*)"[^>]*>([^<]*)<', svg)
    assert len(labels) == 4, "a label is missing"
    return sorted(labels), shapes(svg)
