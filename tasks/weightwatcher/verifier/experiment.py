"""Small FITS images, written and read here. No value lies on a threshold, and no polygon's edge on a rounding limit."""

import struct
import xml.etree.ElementTree as ET

import kit

WIDTH, HEIGHT = 40, 30
CODES = {8: "B", 16: "h", 32: "i", -32: "f"}
SKY = {
    "CTYPE1": "'RA---TAN'", "CTYPE2": "'DEC--TAN'", "CRVAL1": 10.0, "CRVAL2": 0.0, "CRPIX1": 20.0, "CRPIX2": 15.0,
    "CD1_1": -0.001, "CD1_2": 0.0, "CD2_1": 0.0, "CD2_2": 0.001, "EQUINOX": 2000.0,
}  # fmt: skip


def header(cards):
    lines = [f"{key:8}= {value:<20}" if "'" in str(value) else f"{key:8}= {value:>20}" for key, value in cards.items()]
    text = "".join(line.ljust(80) for line in [*lines, "END"])
    return (text + " " * (-len(text) % 2880)).encode()


def save(path, bits, *images):
    """One image is a plain file, and several are extensions."""
    content, first, shape = b"", {"SIMPLE": "T"}, {"BITPIX": bits, "NAXIS": 2, "NAXIS1": WIDTH, "NAXIS2": HEIGHT}
    if len(images) > 1:
        content = header({"SIMPLE": "T", "BITPIX": 8, "NAXIS": 0, "EXTEND": "T"})
        first, shape = {"XTENSION": "'IMAGE   '"}, {**shape, "PCOUNT": 0, "GCOUNT": 1}
    for image in images:
        data = struct.pack(f">{len(image)}{CODES[bits]}", *image)
        content += header({**first, **shape, **SKY}) + data + bytes(-len(data) % 2880)
    return kit.write(path, content)


def load(path):
    """The cards and the pixels of each image."""
    content, place, images = kit.read(path), 0, []
    while place < len(content):
        cards = {}
        while content[place : place + 8] != "END     ":
            assert place < len(content), "a header has no end"
            cards[content[place : place + 8].strip()] = content[place + 10 : place + 80].split("/")[0].strip()
            place += 80
        place += 2880 - place % 2880
        if cards["NAXIS"] == "2":
            layout = struct.Struct(f">{WIDTH * HEIGHT}{CODES[int(cards['BITPIX'])]}")
            images.append((cards, layout.unpack(content[place : place + layout.size].encode("latin-1"))))
            place += layout.size + -layout.size % 2880
    return images


def weights(draw):
    return [(draw.integer(100, 1500) + 0.5) / 1000 for _ in range(WIDTH * HEIGHT)]


def flags(draw):
    return [draw.choice((0, 0, 0, 0, 0, 1, 2, 5, 8)) for _ in range(WIDTH * HEIGHT)]


def watch(draw, *options, count=1, **settings):
    save("weightin.fits", -32, *(weights(draw) for _ in range(count)))
    save("flagin.fits", 16, *(flags(draw) for _ in range(count)))
    kit.run(["ww", *options, *(word for key, value in settings.items() for word in ("-" + key, value))])
    maps = zip(load("weight.fits"), load("flag.fits"))
    return [[kit.sketch(weight), cards["BITPIX"], kit.digest(flag)] for (_, weight), (cards, flag) in maps]


def polygon(draw):
    """Each edge rises by an odd number of rows, so it never crosses one half-way between two pixels."""
    x, y = draw.integer(12, 28), 2 * draw.integer(6, 9)
    far = [2 * draw.integer(2, 5) for _ in range(4)]
    corners = (x - far[0], y, x + 1, y - far[1] - 1, x + far[2], y + 2, x - 2, y + far[3] + 1)
    return f"image;polygon({','.join(map(str, corners))})\n"


@kit.feature("maps")
def defaults(draw):
    return watch(draw, VERBOSE_TYPE="QUIET")


@kit.feature("maps")
def several_inputs(draw):
    save("dark.fits", -32, weights(draw))
    save("rays.fits", 8, flags(draw))
    settings = """WEIGHT_NAMES weightin.fits,dark.fits
        WEIGHT_MIN 0.2,0.15
        WEIGHT_MAX 1.45,1.4
        WEIGHT_OUTFLAGS 1,512
        FLAG_NAMES flagin.fits,rays.fits
        FLAG_WMASKS 0x2,0x8
        FLAG_MASKS 0x5,0x2
        FLAG_OUTFLAGS 2,4,64
    """
    return watch(draw, "-c", kit.write("own.ww", settings.replace("  ", "")))


@kit.feature("polygons")
def overlapping_regions(draw):
    kit.write("stars.reg", "# Region file format: DS9\n" + polygon(draw) + polygon(draw) + polygon(draw))
    settings = {"POLY_NAMES": "stars.reg", "POLY_OUTFLAGS": 16, "POLY_OUTWEIGHTS": 0.25}
    return [watch(draw, **settings, POLY_INTERSECT=choice, MEMORY_BUFSIZE=8) for choice in "YN"]


@kit.feature("polygons")
def sky_region(draw):
    left, right = draw.integer(3, 15) + 0.1, draw.integer(22, 36) + 0.1
    low, high = draw.integer(3, 12) + 0.5, draw.integer(17, 27) + 0.5
    corners = ((left, low), (right, low), (right, high), (left, high))
    text = ",".join(f"{10 - (x - 20) / 1000:.6f},{(y - 15) / 1000:.6f}" for x, y in corners)
    kit.write("trail.reg", f"# Region file format: DS9\nfk5;polygon({text})\n")
    return watch(draw, POLY_NAMES="trail.reg", POLY_OUTFLAGS=32)


@kit.feature("mosaics")
def extensions(draw):
    return watch(draw, count=3, WRITE_XML="N")


@kit.feature("mosaics")
def effective_area(draw):
    maps = watch(draw, GETAREA="Y", GETAREA_WEIGHT=0.6, GETAREA_FLAGS=3, XML_NAME="report.xml")
    areas = [float(load(path)[0][0]["EFF_AREA"]) for path in ("weight.fits", "flag.fits")]
    stated = {
        node.get("name").lower(): node.get("value") for node in ET.parse("report.xml").iter() if node.get("value")
    }
    return maps, areas, float(stated["weight_min"]), float(stated["weight_max"])
