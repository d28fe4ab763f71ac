"""Writes models of random numbers in fastText's binary format. Loading one is far cheaper than training."""

import struct

import kit

LOSSES, KINDS = ("hs", "ns", "softmax", "ova"), ("cbow", "skipgram", "supervised")
DIM, BUCKETS = 7, 97
# Characters of two and three bytes, on which the hash's signed arithmetic and the cutting of subwords show.
LETTERS = b"abcdeno\xc3\xa9\xc3\x9f\xe6\x97\xa5".decode("utf-8")


def words(draw, count):
    return [draw.text(draw.integer(1, 6), LETTERS) + str(number) for number in range(count)]


def _floats(draw, count, scale):
    return struct.pack("<%df" % count, *[draw.uniform(-scale, scale) for _ in range(count)])


def _dense(draw, rows):
    return struct.pack("<2q", rows, DIM) + _floats(draw, rows * DIM, 2)


def _codes(draw, count):
    return bytes(bytearray(draw.integer(0, 255) for _ in range(count)))


def _quantized(draw, rows):
    """Four codes for each row, the last for a single number, and a code for its norm."""
    vectors = struct.pack("<?2qi", True, rows, DIM, rows * 4) + _codes(draw, rows * 4)
    book = struct.pack("<4i", DIM, 4, 2, 1) + _floats(draw, DIM * 256, 2)
    return vectors + book + _codes(draw, rows) + struct.pack("<4i", 1, 1, 1, 1) + _floats(draw, 256, 2)


def model(draw, kind="supervised", loss="softmax", grams=2, minn=2, maxn=4, quantized=False, version=12):
    """A quantized model is also pruned, to half of its buckets."""
    known = ["</s>"] + words(draw, 24)
    labels = ["__label__" + letter for letter in "abcdef"] if kind == "supervised" else []
    kept = draw.shuffled(range(BUCKETS))[: BUCKETS // 2] if quantized else []
    settings = [DIM, 5, 5, 1, 5, grams, LOSSES.index(loss) + 1, KINDS.index(kind) + 1, BUCKETS, minn, maxn, 100]
    parts = [struct.pack("<14id", 793712314, version, *(settings + [1e-4]))]
    parts.append(struct.pack("<3i2q", len(known + labels), len(known), len(labels), 9000, len(kept) or -1))
    for is_label, names in enumerate((known, labels)):
        counts = sorted((draw.integer(5, 300) for _ in names), reverse=True)
        parts += [name.encode("utf-8") + struct.pack("<xqb", counts[i], is_label) for i, name in enumerate(names)]
    parts += [struct.pack("<2i", bucket, row) for row, bucket in enumerate(kept)]
    for rows in (len(known) + (len(kept) or BUCKETS), len(labels or known)):
        parts += [struct.pack("?", quantized), (_quantized if quantized else _dense)(draw, rows)]
    return kit.write("drawn.bin", b"".join(parts))
