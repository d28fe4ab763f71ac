"""Amplifies a barcode that is planted in the species of a generated taxonomy."""

import gzip
import os

import kit

SPECIES = range(100, 112)


def reverse(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def table(name, rows):
    kit.write("dump/%s.dmp" % name, "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows))


def taxonomy(draw):
    nodes = [(1, 1, "no rank"), (2, 1, "superkingdom"), (3, 2, "kingdom"), (10, 3, "family"), (11, 3, "family")]
    nodes += [(20 + i, 10 + i % 2, "genus") for i in range(4)] + [(i, 20 + i % 4, "species") for i in SPECIES]
    names = {node[0]: draw.text(9).capitalize() for node in nodes}
    names[1] = "root"
    os.mkdir("dump")
    table("nodes", [(*node, "", 0, 1, 1, 1, 0, 1, 0, 0, "") for node in nodes])
    table("names", [(taxon, name, "", "scientific name") for taxon, name in names.items()])
    table("merged", [(500, 100)])
    table("delnodes", [(600,)])
    return names


def mutated(draw, primer, count):
    bases = list(primer)
    for place in draw.shuffled(range(2, len(primer) - 2, 3))[:count]:
        bases[place] = {"A": "G", "G": "A", "C": "T", "T": "C"}[bases[place]]
    return "".join(bases)


def fasta(name, taxon, bases):
    return ">%s taxid=%d; a barcode\n%s\n" % (name, taxon, bases)


def genbank(name, taxon, bases):
    head = "LOCUS       %s  %d bp\nDEFINITION  A barcode.\nFEATURES\n" % (name, len(bases))
    return head + '     source  /db_xref="taxon:%d"\nORIGIN\n        1 %s\n//\n' % (taxon, bases.lower())


def embl(name, taxon, bases):
    head = 'ID   %s; SV 1;\nDE   A barcode.\nXX\nFT   source  /db_xref="taxon:%d"\n' % (name, taxon)
    return head + "SQ   Sequence\n     %s %d\n//\n" % (bases.lower(), len(bases))


def database(draw, entry, path="sequences"):
    """Returns the primers and the names of the taxa. One taxon has been merged, and one deleted."""
    names, primers, text = taxonomy(draw), [draw.text(20, "ACGT") for _ in range(2)], ""
    for taxon in [*SPECIES, 500, 600]:
        left, right = (mutated(draw, primer, draw.integer(0, 2) if taxon % 3 else 0) for primer in primers)
        bases = draw.text(60, "ACGT") + left + draw.text(draw.integer(40, 160), "ACGT") + reverse(right)
        bases += draw.text(60, "ACGT")
        text += entry("S%d" % taxon, taxon, draw.choice((bases, reverse(bases))))
    kit.write(path, gzip.compress(text.encode()) if path.endswith(".gz") else text)
    kit.run(["python", kit.WORKSPACE + "/tools/ecoPCRFormat.py", "-t", "dump", "-n", "db", "--" + entry.__name__, path])
    return primers, names


def records(program, *arguments):
    text = kit.run([kit.WORKSPACE + "/src/" + program, "-d", "db", *arguments])
    return [
        [field.strip() for field in line.split("|")] for line in text.splitlines() if "|" in line and line[0] != "#"
    ]


def amplified(primers, *options):
    rows = records("ecoPCR", *options, *primers)
    assert rows, "nothing was amplified"
    exact = kit.digest([row[:15] + row[16:18] + row[19:21] for row in rows])
    return exact, [[row[0], float(row[15]), float(row[18])] for row in rows]


@kit.feature("amplify")
def mismatches_and_lengths(draw):
    primers, _ = database(draw, fasta)
    settings = ((), ("-e", 2), ("-e", 2, "-l", 50, "-L", 140), ("-e", 1, "-D", 10, "-m", 2, "-a", 0.1))
    return [amplified(primers, *options) for options in settings]


@kit.feature("formats")
def from_genbank(draw):
    return amplified(database(draw, genbank)[0], "-e", 2)


@kit.feature("formats")
def from_embl(draw):
    return amplified(database(draw, embl, "sequences.gz")[0], "-e", 2)


@kit.feature("taxa")
def within_a_family(draw):
    primers, names = database(draw, fasta)
    found = [row[:3] for row in records("ecofind", names[draw.choice(SPECIES)]) if row[0].isdigit()]
    assert found, "no taxon was found"
    return found, amplified(primers, "-e", 2, "-r", 10, "-k"), amplified(primers, "-e", 2, "-r", 11, "-i", 21)
