"""What is found follows from the measures. The bytes of an index follow from this release's format and hash."""

import glob
import io

import kit

MEASURES = ("exact", "dice", "cosine", "jaccard", "overlap")
KANA = b"".decode().join((b"\\u%04x" % code).decode("unicode_escape") for code in range(0x30A2, 0x30C0))


def native(text):
    return text.encode("utf-8") if str is bytes else text


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode("utf-8")


def misspelt(draw, word, letters):
    place = draw.integer(0, len(word) - 1)
    return word[:place] + draw.choice(letters) + word[place + draw.integer(0, 1) :]


def families(draw, count, letters="abcdeilmnorst"):
    """Each stem with four of its misspellings."""
    stems = [draw.text(draw.integer(7, 13), letters) for _ in range(count)]
    return stems + [misspelt(draw, stem, letters) for stem in stems for _ in range(4)]


def kana_words(draw, count):
    """No letter comes twice in a word."""
    stems = ["".join(draw.shuffled(KANA)[:10]) for _ in range(count)]
    return [stem[start:end] for stem in stems for start, end in ((0, 10), (1, 10), (0, 8), (2, 9))]


def threshold(draw):
    """Never a similarity that two strings have exactly, where rounding would decide."""
    return draw.integer(45, 70) / 100.0 + 0.0013717


def index(name):
    files = sorted(glob.glob(name + "*"))
    return [len(files), kit.digest([[path, kit.read(path)] for path in files])]


def build(words, *options):
    kit.run(["simstring", "-b", "-d", "db"] + list(options), "\n".join(words) + "\n")
    return index("db")


def search(queries, *options):
    found = kit.run(["simstring", "-d", "db", "-q", "-e"] + list(options), "\n".join(queries) + "\n")
    return [found.count("\t"), kit.digest(found)]


@kit.feature("retrieve")
def measures(draw):
    words = families(draw, 60)
    queries = words[:10] + [misspelt(draw, word, "aeiou") for word in words[10:40]]
    return build(words), [search(queries, "-s", name, "-t", threshold(draw)) for name in MEASURES]


@kit.feature("retrieve")
def marked_bigrams(draw):
    words = families(draw, 50, "acgt")
    return (
        build(words, "-n", 2, "-m"),
        search(words[:20], "-t", 0.8513717),
        search(words[20:40], "-s", "jaccard", "-t", threshold(draw)),
    )


@kit.feature("retrieve")
def wide_characters(draw):
    words = kana_words(draw, 30)
    return build(words, "-u"), search(draw.shuffled(words)[:20], "-u", "-t", threshold(draw))


@kit.feature("words")
def spelling_suggestions(draw):
    with io.open("/data/words/american-english", encoding="utf-8") as file:
        words = file.read().splitlines()
    starts = [draw.integer(0, len(words) - 100) for _ in range(25)]
    chosen = [word for start in starts for word in words[start : start + 100]]
    queries = [misspelt(draw, word, "aeiou") for word in draw.shuffled(chosen) if len(word) > 6][:40]
    built = build(chosen, "-u", "-m")
    return len(words), built, [search(queries, "-u", "-s", name, "-t", threshold(draw)) for name in MEASURES[1:]]


def through_python(draw, words, queries, *settings):
    import simstring

    writer = simstring.writer("db", *settings)
    for word in words:
        writer.insert(native(word))
    writer.close()
    reader, found = simstring.reader("db"), []
    for name in MEASURES:
        reader.measure, reader.threshold = getattr(simstring, name), threshold(draw)
        answers = [[as_bytes(word) for word in reader.retrieve(native(query))] for query in queries]
        found.append([sum(map(len, answers)), kit.digest(answers)])
    return index("db"), found


@kit.feature("module")
def byte_strings(draw):
    words = families(draw, 50)
    return through_python(draw, words, draw.shuffled(words)[:25], 4, True)


@kit.feature("module")
def unicode_strings(draw):
    words = kana_words(draw, 30)
    return through_python(draw, words, draw.shuffled(words)[:25], 3, False, True)


@kit.feature("module")
def missing_database(draw):
    import simstring

    try:
        simstring.reader("absent")
    except IOError:
        return "refused"
    return "opened"
