"""The XML files have the versions whose schemas are built in, so nothing is fetched."""

import base64
import struct
import zlib

import kit

AMINO = "ACDEFGHIKLMNPQRSTVWY"


def peptides(draw, count, letters=AMINO):
    return [draw.text(draw.integer(6, 18), letters) for _ in range(count)]


@kit.feature("peptides")
def digestion(draw):
    from pyteomics import parser

    protein = draw.text(200, AMINO)
    pieces = [parser.cleave(protein, parser.expasy_rules["trypsin"], missed) for missed in (0, 2)]
    forms = parser.isoforms(draw.text(6, "STYAM") + "SK", variable_mods={"p": ["S", "T"], "ox": ["M"]})
    return [kit.digest(sorted(set(found))) for found in [pieces[0], pieces[1], forms]]


@kit.feature("peptides")
def masses(draw):
    from pyteomics import mass

    return [
        [
            mass.calculate_mass(sequence=peptide),
            mass.calculate_mass(sequence=peptide, average=True),
            mass.fast_mass(peptide, ion_type="y", charge=2),
        ]
        for peptide in peptides(draw, 3)
    ]


@kit.feature("peptides")
def charges(draw):
    from pyteomics import electrochem

    acidities = [draw.uniform(2, 3), draw.uniform(4, 7), draw.uniform(9, 10)]
    return [electrochem.charge(peptide, acidities) for peptide in peptides(draw, 4)]


@kit.feature("peptides")
def isoelectric_points(draw):
    from pyteomics import electrochem

    return [electrochem.pI(peptide + "HE") for peptide in peptides(draw, 4)]


def run(draw, letters):
    """Peptides with enough variety for a fit of full rank, and their noisy retention times."""
    from pyteomics import achrom

    sequences = peptides(draw, 40, letters)
    return sequences, [achrom.calculate_RT(one, achrom.RCs_guo_ph2_0) + draw.normal(0, 0.5) for one in sequences]


@kit.feature("retention")
def coefficients(draw):
    from pyteomics import achrom, auxiliary

    sequences, times = run(draw, "ADEFGKLW")
    fit = achrom.get_RCs(sequences, times)
    line = auxiliary.linear_regression(times, [achrom.calculate_RT(one, fit) for one in sequences])
    return [fit["aa"][letter] for letter in "ADEFGKLW"], fit["const"], line


@kit.feature("retention")
def published_scales(draw):
    from pyteomics import achrom

    scales = (achrom.RCs_guo_ph7_0, achrom.RCs_meek_ph2_1, achrom.RCs_zubarev)
    return [[achrom.calculate_RT(one, scale) for scale in scales] for one in peptides(draw, 3, "ADEFGKLW")]


@kit.feature("files")
def decoy_database(draw):
    from pyteomics import electrochem, fasta

    fasta.write([("protein %d" % i, draw.text(90, AMINO)) for i in range(3)], "targets.fa")
    fasta.write_decoy_db("targets.fa", "both.fa")
    return [[name, text[:8], electrochem.charge(text, 9.0)] for name, text in fasta.read("both.fa")]


def peaks(draw, count):
    return sorted(draw.integer(800, 16000) / 8.0 for _ in range(count))


@kit.feature("files")
def peak_lists(draw):
    from pyteomics import mgf

    spectra = [
        {"m/z array": peaks(draw, 4), "intensity array": peaks(draw, 4), "params": {"pepmass": (peaks(draw, 1)[0], 9)}}
        for _ in range(2)
    ]
    mgf.write(spectra, "run.mgf", header={"com": "a run"})
    return [[one["m/z array"], one["intensity array"], one["params"]] for one in mgf.read("run.mgf")]


def binary_array(name, values):
    terms = "".join('<cvParam name="%s" value=""/>' % term for term in ("64-bit float", "zlib compression", name))
    data = base64.b64encode(zlib.compress(struct.pack("<%dd" % len(values), *values))).decode()
    return "<binaryDataArray>%s<binary>%s</binary></binaryDataArray>" % (terms, data)


@kit.feature("files")
def raw_spectra(draw):
    from pyteomics import mzml

    text = '<mzML version="1.1.0"><run><spectrumList count="2">'
    for index in range(2):
        text += '<spectrum index="%d"><cvParam name="ms level" value="2"/><binaryDataArrayList count="2">' % index
        text += binary_array("m/z array", peaks(draw, 5)) + binary_array("intensity array", peaks(draw, 5))
        text += "</binaryDataArrayList></spectrum>"
    path = kit.write("run.mzML", text + "</spectrumList></run></mzML>")
    return [[one["index"], one["ms level"], one["m/z array"], one["intensity array"]] for one in mzml.read(path)]


@kit.feature("files")
def search_results(draw):
    from pyteomics import pepxml

    text = '<msms_pipeline_analysis version="1.15"><msms_run_summary><spectrum_query index="1"><search_result>'
    for rank, peptide in zip(draw.shuffled((1, 2, 3)), peptides(draw, 3)):
        text += '<search_hit hit_rank="%d" peptide="%s" protein="p%d">' % (rank, peptide, rank)
        text += '<search_score name="expect" value="%.4f"/></search_hit>' % draw.uniform(0, 1)
    text += "</search_result></spectrum_query></msms_run_summary></msms_pipeline_analysis>"
    [query] = pepxml.read(kit.write("run.pep.xml", text))
    return [[hit["peptide"], hit["proteins"][0]["protein"], hit["search_score"]] for hit in query["search_hit"]]
