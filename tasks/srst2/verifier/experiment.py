"""Types generated samples against generated databases."""

import sys

import kit


def srst2(*options):
    kit.run([sys.executable, kit.WORKSPACE + "/scripts/srst2.py", "--output", "out"] + list(options))


def write(path, rows):
    return kit.write(path, "".join("\t".join(map(str, row)) + "\n" for row in rows))


def cell(text):
    try:
        return float(text)
    except ValueError:
        return text


def read(path):
    return [[cell(text) for text in line.split("\t")] for line in kit.read(path).splitlines()]


def fasta(sequences):
    return kit.write("db.fasta", "".join(">%s\n%s\n" % pair for pair in sequences))


def mutated(bases, place):
    return bases[:place] + {"A": "C", "C": "G", "G": "T", "T": "A"}[bases[place]] + bases[place + 1 :]


def scores():
    return sorted(row[:10] for row in read("out__sample.db.scores")[1:])


@kit.feature("mlst")
def sequence_type(draw):
    """Two loci with three alleles each, of which the sample has one."""
    alleles, pileup = [], []
    for locus in ("adk", "gyr"):
        common = draw.text(50, "ACGT")
        variants = [mutated(common, 10 * number + draw.integer(0, 8)) for number in (1, 2, 3)]
        truth = draw.choice(variants)
        for number, bases in enumerate(variants, 1):
            name = "%s-%d" % (locus, number)
            alleles.append((name, bases))
            for place, base in enumerate(bases):
                depth = draw.integer(10, 20)
                calls = ("." if base == truth[place] else truth[place]) * depth
                pileup.append([name, place + 1, base, depth, calls, "I" * depth])
    write("out__sample.db.pileup", pileup)
    types = [[10 * a + b, a, b] for a in (1, 2, 3) for b in (1, 2, 3)]
    scheme = ["--mlst_db", fasta(alleles), "--mlst_definitions", write("types.txt", [["ST", "adk", "gyr"]] + types)]
    srst2("--input_se", kit.write("sample.fastq", ""), "--use_existing_pileup", "--save_scores", *scheme)
    return read("out__mlst__db__results.txt"), scores()


@kit.feature("genes")
def detection(draw):
    """One gene is exact, one has a SNP far from the end of any read, and one is absent."""
    genes = [("%d__g%d__g%da__%d" % (n, n, n, n), draw.text(160, "ACGT")) for n in (1, 2, 3)]
    exact, changed, _ = draw.shuffled([bases for _, bases in genes])
    reads = []
    for bases in (exact, mutated(changed, draw.choice((50, 70, 90, 110)))):
        for start in range(0, 101, 20):
            reads += [bases[start : start + 60]] * draw.integer(4, 7)
    kit.write("sample.fastq", "".join("@r%d\n%s\n+\n%s\n" % (n, bases, "I" * 60) for n, bases in enumerate(reads)))
    srst2("--input_se", "sample.fastq", "--gene_db", fasta(genes), "--report_new_consensus", "--save_scores")
    details = sorted(row[:10] for row in read("out__fullgenes__db__results.txt")[1:])
    return read("out__genes__db__results.txt"), details, scores(), kit.read("out.new_consensus_alleles.fasta").split()


@kit.feature("compile")
def reports(draw):
    samples = ["s" + draw.text(4, "abcdefgh") + str(number) for number in range(6)]
    types = [["Sample", "ST", "adk", "mismatches", "uncertainty", "depth", "maxMAF"]]
    types += [[name, draw.integer(1, 5), draw.integer(1, 9), 0, "-", draw.integer(9, 60), 0.1] for name in samples[:4]]
    paths = [write("old__mlst__db__results.txt", types)]
    for database, names in (("res", samples[1:5]), ("vir", samples[3:])):
        genes = [draw.text(3, "abcdefgh") + database + letter for letter in "AB"]
        rows = [[name] + [gene + draw.choice(("1", "2*", "3?")) for gene in genes] for name in names]
        paths.append(write("old__genes__%s__results.txt" % database, [["Sample"] + genes] + rows))
    srst2("--prev_output", *paths)
    return read("out__compiledResults.txt")
