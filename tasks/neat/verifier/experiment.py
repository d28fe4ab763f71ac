"""Single iterations on the spectrum of an imagined nebula. Monte Carlo runs are seeded by the clock."""

import re
import struct

import kit

# Rest wavelengths, and typical fluxes on the scale of H beta = 100.
LINES = {
    3726.03: 40, 3728.82: 21, 3868.75: 50, 3967.46: 16, 4068.60: 1.5, 4076.35: 0.5, 4101.74: 23, 4267.15: 0.5,
    4340.47: 43, 4363.21: 5, 4471.50: 4.8, 4649.13: 0.4, 4661.63: 0.13, 4685.68: 8, 4711.37: 1.5, 4740.17: 1.6,
    4861.33: 100, 4958.91: 300, 5006.84: 900, 5517.66: 0.45, 5537.60: 0.6, 5754.60: 1.1, 5875.66: 16, 6312.10: 1.4,
    6548.10: 22, 6562.77: 360, 6583.50: 66, 6678.16: 5, 6716.44: 4, 6730.82: 6.4, 7135.80: 20,
}  # fmt: skip
DENSITY_PAIRS = (3728.82, 6716.44, 5517.66, 4711.37)
CONDITIONS = (
    "c(Hb) (Ha/Hb)",
    "mean c(Hb)",
    "Low ionisation density",
    "Medium ionisation density",
    "[NII] temperature",
    "Low ionisation temperature",
    "[OIII] temperature",
)
ABUNDANCES = ("He/H", "O+/H", "O2+/H", "O/H", "N/H", "Ne/H", "Ar/H", "S/H", "C2+/H (RL)")


def spectrum(draw, name, without=()):
    fluxes = {line: flux * draw.uniform(0.96, 1.04) for line, flux in LINES.items() if line not in without}
    return kit.write(name, "".join(f"{line:.2f} {flux:.4f} {flux / 20:.4f}\n" for line, flux in fluxes.items()))


def results(path):
    """The table RESULTS, whose rows are a name of 40 characters and three floats."""
    content = kit.read(path).encode("latin-1")
    end = content.index(b"END".ljust(80), content.index(b"EXTNAME = 'RESULTS"))
    start = end + 2880 - end % 2880
    rows = struct.iter_unpack(">40s3f", content[start : start + 166 * 52])
    return {name.decode().strip(" \0"): value for name, value, _, _ in rows}


def analyse(name, *options):
    kit.run(["neat", "-i", name, *options])
    return results(name if name.endswith(".fits") else name + ".fits")


def conditions(found):
    return [found[name] for name in CONDITIONS]


def abundances(found):
    """In parts per million."""
    return [found[name] * 1e6 for name in ABUNDANCES]


@kit.feature("diagnose")
def deep_spectrum(draw):
    found = analyse(spectrum(draw, "deep"))
    return conditions(found), [found[f"[{ion}] density"] for ion in ("OII", "SII", "ClIII", "ArIV")]


@kit.feature("diagnose")
def without_densities(draw):
    return conditions(analyse(spectrum(draw, "shallow", DENSITY_PAIRS)))


@kit.feature("abundances")
def default_scheme(draw):
    return abundances(analyse(spectrum(draw, "deep")))


@kit.feature("abundances")
def older_scheme(draw):
    found = analyse(spectrum(draw, "deep"), "-e", "CCM", "-he", "S96", "-icf", "KB94")
    return conditions(found), abundances(found)


@kit.feature("files")
def text_report(draw):
    kit.run(["neat", "-i", spectrum(draw, "shallow", DENSITY_PAIRS), "-of", "text", "-e", "LMC"])
    report = kit.read("shallow_results")
    return [float(re.search(re.escape(name) + r" +(\S+)", report).group(1)) for name in CONDITIONS[2:]]


@kit.feature("files")
def second_analysis(draw):
    analyse(spectrum(draw, "deep"))
    found = analyse("deep.fits", "-c", f"{draw.uniform(0.1, 0.5):.3f}", "-temed", draw.integer(8500, 11000))
    return conditions(found)[1:], abundances(found)
