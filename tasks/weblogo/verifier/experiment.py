"""Of a rendered logo, only what every release of the renderer agrees on is compared."""

import re
import struct

import kit
import weblogolib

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


@kit.feature("programs")
def bundled_matrix(draw):
    from corebio import data, matrix

    scores = matrix.SubMatrix.read(data.data_stream("blosum62"))
    return [float(scores[draw.choice(AMINO), draw.choice(AMINO)]) for _ in range(8)]


@kit.feature("rendering")
def bitmap(draw):
    data = measured(fasta(sites(draw, DNA, length=draw.integer(6, 12))), "dna")
    image = weblogolib.png_formatter(data, layout(data, resolution=72))
    return data.entropy, image[1:4], [abs(size - 100) < 90 for size in struct.unpack(">II", image[16:24])]


@kit.feature("rendering")
def document(draw):
    data = measured(fasta(sites(draw, DNA)), "dna")
    pdf = weblogolib.pdf_formatter(data, layout(data, logo_title="A motif"))
    return data.entropy, pdf[:5], b"%%EOF" in pdf[-30:], len(pdf) > 3000
