"""Small alignments and records, written by the checks in each format."""

import re

import kit
import weblogolib
from corebio import seq, seq_io

DNA, AMINO = "ACGT", "ACDEFGHIKLMNPQRSTVWY"


def sites(draw, letters, count=14, length=8):
    columns = [(draw.choice(letters), draw.uniform(0.3, 0.95)) for _ in range(length)]
    return [
        "".join(best if draw.uniform(0, 1) < chance else draw.choice(letters) for best, chance in columns)
        for _ in range(count)
    ]


def fasta(rows):
    return kit.write("sites.fa", "".join(">s%d\n%s\n" % pair for pair in enumerate(rows)))


def measured(path, kind, composition="auto"):
    with open(path) as file:
        sequences = weblogolib.read_seq_data(file, alphabet=weblogolib.std_alphabets[kind])
    return weblogolib.LogoData.from_seqs(sequences, weblogolib.parse_prior(composition, sequences.alphabet))


def layout(data, **options):
    return weblogolib.LogoFormat(data, weblogolib.LogoOptions(**options))


@kit.feature("conservation")
def binding_sites(draw):
    path = fasta(sites(draw, DNA))
    return [measured(path, "dna", composition).entropy for composition in ("auto", "E. coli", "35%", "none")]


@kit.feature("conservation")
def protein_motif_with_gaps(draw):
    rows = ["-" + row[1:] if i % 3 == 0 else row for i, row in enumerate(sites(draw, AMINO, length=5))]
    text = "".join("s%d %s\n" % pair for pair in enumerate(rows))
    data = measured(kit.write("motif.sto", "# STOCKHOLM 1.0\n" + text + "//\n"), "protein")
    return data.entropy, data.entropy_interval, data.weight


@kit.feature("conservation")
def letter_heights(draw):
    data = measured(fasta(sites(draw, DNA)), "dna")
    text = weblogolib.eps_formatter(data, layout(data, unit_name="nats", logo_start=2)).decode()
    symbols = re.findall(r"(?m)^ [\d.]+ ([\d.]+) \((\w)\) ShowSymbol", text)
    return "".join(letter for _, letter in symbols), kit.sketch([float(height) for height, _ in symbols])


def table(*options):
    lines = kit.run(["weblogo", "-F", "logodata", "-A", "dna"] + list(options)).splitlines()
    return [[float(word) for word in line.split()] for line in lines if line[:1].isdigit()]


@kit.feature("programs")
def reverse_strand(draw):
    rows = "".join("s%-9d %s\n" % pair for pair in enumerate(sites(draw, DNA, length=5)))
    return table("--revcomp", "-f", kit.write("sites.aln", "CLUSTAL W (1.83) multiple sequence alignment\n\n" + rows))


@kit.feature("programs")
def count_matrix(draw):
    rows = "".join("%02d %s\n" % (i, " ".join(str(draw.integer(0, 30)) for _ in DNA)) for i in range(1, 6))
    return table("-D", "transfac", "-f", kit.write("motif.txt", "P0 A C G T\n" + rows + "XX\n"))


@kit.feature("programs")
def masked(draw):
    path = fasta([draw.text(20, AMINO) + draw.text(20, "QQQP") + draw.text(20, AMINO)])
    return kit.run(["transformseq", "--seg", "--reverse", "-F", "table", "-f", path]).split()


@kit.feature("matrices")
def bundled_matrix(draw):
    from corebio import data, matrix

    scores = matrix.SubMatrix.read(data.data_stream("blosum62"))
    return [float(scores[draw.choice(AMINO), draw.choice(AMINO)]) for _ in range(8)]


@kit.feature("conservation")
def explicit_prior(draw):
    data = measured(fasta(sites(draw, DNA, length=3)), "dna", "{'A':10, 'C':40, 'G':30, 'T':20}")
    return [line.split() for line in str(data).splitlines() if line[:1].isdigit()][-1][:5], data.entropy_interval


@kit.feature("conservation")
def page_layout(draw):
    data = measured(fasta(sites(draw, DNA, length=draw.integer(7, 12))), "dna")
    form = layout(data, stacks_per_line=5, first_index=-2, logo_title="A motif", show_ends=True)
    return form.lines_per_logo, form.logo_width, form.logo_height, form.end_type, form.annotate


@kit.feature("conservation")
def colours(draw):
    from weblogolib.color import Color

    names = "#" + draw.text(6, "0123456789abcdef"), "hsl(%d, 50%%, 40%%)" % draw.integer(0, 359), "dark orange"
    found = [Color.from_string(name) for name in names]
    return [[c.red, c.green, c.blue] for c in found], found[2] == Color(255, 140, 0), len(Color.names())


@kit.feature("sequences")
def alphabets(draw):
    text, alphabet = draw.text(8, "acgtACGT?."), seq.dna_alphabet
    return list(alphabet.ords(text)), str(alphabet.normalize(text)), list(seq.Alphabet("AC").ords(text))


@kit.feature("sequences")
def string_operations(draw):
    s = seq.dna(draw.text(12, "ACGTacgt-"))
    found = s[2:7], s[-3:], s[::2], s + s[0], s.upper(), s.lower(), s.ungap(), s.mask(), s.reverse_complement()
    return [str(one) for one in found], all(one.alphabet == s.alphabet for one in found)


@kit.feature("sequences")
def sequences_as_keys(draw):
    rows = [seq.dna(draw.text(2, "AC")) for _ in range(8)]
    return len(set(rows)), sorted(map(str, dict.fromkeys(rows))), rows[0] == rows[1], rows[0] != str(rows[0])


@kit.feature("sequences")
def words(draw):
    s = seq.dna(draw.text(10, "ACGN"))
    return s.tally(), s.word_count(2), list(s.words(3, seq.unambiguous_dna_alphabet))


@kit.feature("sequences")
def profiles(draw):
    rows = seq.SeqList([seq.Seq(row) for row in sites(draw, DNA, 6, 4)], seq.unambiguous_dna_alphabet)
    return rows.tally(), rows.profile().array, str(seq.Alphabet.which(rows))


@kit.feature("sequences")
def genetic_codes(draw):
    from corebio.transform import GeneticCode

    s, code = seq.dna(draw.text(22, "ACGTACGTRY")), GeneticCode.by_name(draw.choice([2, 3, 5]))
    back = seq.protein(draw.text(5, AMINO)).back_translate()
    return str(s.translate()), str(code.translate(s, 1)), code.stop_codons, str(back)


@kit.feature("sequences")
def reduced_and_masked(draw):
    from corebio import transform

    s = seq.protein(draw.text(15, AMINO) + "Q" * 12 + draw.text(15, AMINO))
    return str(transform.reduced_protein_alphabets["LiB5"](s)), str(transform.mask_low_complexity(s, 11))


def parsed(name, text, guess=True):
    """What the format's own module reads, and what is read when the format is guessed."""
    found = []
    for reader in [getattr(seq_io, name + "_io")] + [seq_io] * guess:
        with open(kit.write("input", text)) as file:
            found.append([[s.name, str(s)] for s in reader.read(file)])
    return found


def records(draw, form):
    return "".join(form % pair for pair in enumerate(sites(draw, DNA, 3)))


@kit.feature("formats")
def fasta_format(draw):
    return parsed("fasta", records(draw, ">s%d a site\n;remark\n%s\nAC\n"))


@kit.feature("formats")
def clustal_format(draw):
    return parsed(
        "clustal", "CLUSTAL W\n\n" + records(draw, "s%d    %s 8\n") + "   * :\n\n" + records(draw, "s%d    %s\n")
    )


@kit.feature("formats")
def genbank_format(draw):
    return parsed("genbank", records(draw, "LOCUS       S%d\nDEFINITION  a site\nORIGIN\n        1 %s acgt\n//\n"))


@kit.feature("formats")
def msf_format(draw):
    return parsed("msf", "PileUp\n\n MSF: 8\n\n//\n\n" + records(draw, "s%d   %s ..AC\n"))


@kit.feature("formats")
def nbrf_format(draw):
    return parsed("nbrf", records(draw, ">DL;s%d\na site\n%s*\n"))


@kit.feature("formats")
def phylip_format(draw):
    return parsed("phylip", " 3 8\n" + records(draw, "s%-9d%s\n"))


@kit.feature("formats")
def stockholm_format(draw):
    return parsed("stockholm", "# STOCKHOLM 1.0\n#=GF ID site\n" + records(draw, "s%d %s\n") + "//\n")


@kit.feature("formats")
def nexus_format(draw):
    head = "#NEXUS\nbegin data;\ndimensions ntax=3 nchar=8;\nformat datatype=dna gap=-;\nmatrix\n"
    return parsed("nexus", head + records(draw, "s%d %s\n") + ";\nend;\n")


@kit.feature("formats")
def simple_formats(draw):
    texts = records(draw, "s%d\t%s\n"), records(draw, ";a site\ns%d\n%s1\n"), "\n".join(sites(draw, DNA, 2)) + "\n"
    return [parsed(name, text, False) for name, text in zip(("table", "intelligenetics", "array"), texts)]


@kit.feature("formats")
def plain_format(draw):
    with open(kit.write("input", draw.text(9, DNA) + "\n" + draw.text(5, DNA) + "\n")) as file:
        return [str(s) for s in seq_io.plain_io.read(file)]


@kit.feature("formats")
def writers(draw):
    rows, found = seq.SeqList([seq.Seq(draw.text(90, DNA), name=name) for name in ("one", "two")]), {}
    for name in "fasta", "clustal", "table", "intelligenetics", "array", "plain":
        with open(name, "w") as file:
            getattr(seq_io, name + "_io").write(file, rows)
        found[name] = kit.digest(kit.read(name))
    return found


@kit.feature("formats")
def fasta_index(draw):
    with open(fasta(sites(draw, DNA, 4))) as file:
        index = seq_io.fasta_io.index(file)
        return len(index), str(index["s2"]), str(index[0]), "s9" in index, [s.name for s in index]


@kit.feature("matrices")
def matrix_indexing(draw):
    from corebio import data, matrix

    scores, letters = matrix.SubMatrix.read(data.data_stream("pam250")), "".join(draw.shuffled(AMINO)[:3])
    return scores[letters, letters], scores.reindex(letters).array, scores["A":"D", letters[0]], scores.shape


@kit.feature("matrices")
def motifs(draw):
    from corebio import matrix

    motif = matrix.Motif(seq.unambiguous_dna_alphabet, [[draw.integer(0, 9) for _ in DNA] for _ in range(3)])
    motif[0, "G"] = 11
    motif.reverse_complement()
    return motif.array, motif.reindex("TA").array, int(motif.sum())


@kit.feature("matrices")
def special_functions(draw):
    from corebio import moremath

    x, counts = draw.uniform(0.5, 5), draw.shuffled(range(1, 6))
    found = [getattr(moremath, name)(x) for name in ("gamma", "lngamma", "digamma", "trigamma", "log2")]
    return found, float(moremath.factorial(counts[0])), moremath.entropy(counts, 2), moremath.argmax(counts)


@kit.feature("matrices")
def dirichlet(draw):
    from weblogolib.logomath import Dirichlet

    law = Dirichlet([draw.integer(1, 9) for _ in range(3)])
    return law.mean(), law.mean_x([1, 2, 3]), law.variance_x([1, 2, 3]), law.mean_entropy(), law.variance_entropy()


@kit.feature("matrices")
def gamma_distribution(draw):
    from weblogolib.logomath import Gamma

    law = Gamma.from_mean_variance(draw.integer(3, 6), 2)
    return law.variance(), law.pdf(3), law.cdf(4)


@kit.feature("matrices")
def helpers(draw):
    from corebio import utils

    text = draw.text(6, "ab")
    stream = utils.Reiterate(iter(text))
    stream.push(next(stream).upper())
    return stream.peek(), list(stream), stream.has_item(), utils.group_count(text), utils.crc64(text)


@kit.feature("databases")
def scop_records(draw):
    from corebio.db import scop

    number = draw.integer(100, 999)
    record = scop.HieRecord("%d\t7\t%d,%d\n" % (number, number + 1, number + 2))
    residues = scop.Residues("1abc A:5-%d,B:" % number)
    return str(record), list(record.children), str(record), residues.fragments, scop.cmp_sccs("a.1.10.1", "a.1.9.2")


@kit.feature("databases")
def scop_hierarchy(draw):
    from corebio.db import scop

    kinds, first = ["cl", "cf", "sf", "fa", "dm", "sp", "px"], draw.integer(10, 90)
    ids = [0] + list(range(first, first + 7)) + ["-"]
    nodes = list(zip(ids[1:], kinds))
    kit.write("dir.des.scop.txt_1", "".join("%d\t%s\ta.1.1.1\td1abca_\tA node\n" % node for node in nodes))
    kit.write("dir.hie.scop.txt_1", "".join("%s\t%s\t%s\n" % (ids[i], ids[i - 1], ids[i + 1]) for i in range(8)))
    path = ",".join("%s=%d" % node[::-1] for node in nodes)
    kit.write("dir.cla.scop.txt_1", "d1abca_\t1abc\tA:\ta.1.1.1\t%d\t%s\n" % (ids[7], path))
    tree = scop.Scop.parse(".", "1")
    with open("out", "w") as file:
        tree.write_hie(file)
        tree.write_cla(file)
    return kit.read("out"), tree.domains[0].ascendent("fold").sunid, [str(n) for n in tree.root.descendents("px")]


@kit.feature("databases")
def blast_report(draw):
    from corebio import ssearch_io

    hsp = "<Hsp><Hsp_score>%d</Hsp_score><Hsp_qseq>%s</Hsp_qseq></Hsp>" % (draw.integer(9, 99), draw.text(6, AMINO))
    hit = "<Hit><Hit_id>one</Hit_id><Hit_hsps>%s</Hit_hsps></Hit>" % hsp
    text = '<?xml version="1.0"?>\n<BlastOutput><Iteration>%s</Iteration></BlastOutput>\n' % hit
    with open(kit.write("report.xml", text)) as file:
        found = ssearch_io.read(file).results[0].hits[0]
    return found.target.name, found.alignments[0].raw_score, found.alignments[0].query_seq


@kit.feature("databases")
def stride_output(draw):
    from corebio.secstruc import stride

    form = "ASG  %s A %4d %4d    H    AlphaHelix    -60.00    -45.00     %5.1f      1ABC\n"
    rows = [form % (draw.choice(["ALA", "GLY", "TRP"]), i, i, draw.uniform(0, 99)) for i in (1, 2, 3)]
    with open(kit.write("out.txt", "REM".ljust(75) + "1ABC\n" + "".join(rows))) as file:
        record = stride.StrideRecord(file)
    return str(record.primary()), str(record.secondary()), record.total_area(), record.get_residue("A", "2").phi


@kit.feature("programs")
def logo_from_a_pipe(draw):
    text = kit.run(["weblogo", "-c", "classic", "-n", "5", "--composition", "none"], kit.read(fasta(sites(draw, DNA))))
    return re.findall(r"%%BoundingBox:.*", text)[0].split(), "".join(re.findall(r"\((\w)\) ShowSymbol", text))
