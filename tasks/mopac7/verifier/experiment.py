"""Small molecules with jittered geometries. ESP and COSMO are left out: this release does not run them soundly."""

import os
import re

import kit

NUMBER = r"(-?\d+\.\d+)"


def molecule(draw, name):
    """A Z-matrix in which all coordinates may be optimised."""

    def bond(length):
        return f"{length + draw.uniform(-0.02, 0.02):.4f} 1"

    def angle(degrees):
        return f"{degrees + draw.uniform(-3, 3):.3f} 1"

    if name == "water":
        return ["O", f"H {bond(0.96)}", f"H {bond(0.96)} {angle(105)} 0 0 1 2"]
    if name == "methylene":
        return ["C", f"H {bond(1.07)}", f"H {bond(1.07)} {angle(140)} 0 0 1 2"]
    if name == "formaldehyde":
        rows = ["O", f"C {bond(1.22)}", f"H {bond(1.1)} {angle(122)} 0 0 2 1"]
        return rows + [f"H {bond(1.1)} {angle(122)} {angle(175)} 2 1 3"]
    rows = ["F", f"C {bond(1.36)}", f"H {bond(1.1)} {angle(109)} 0 0 2 1"]
    return rows + [f"H {bond(1.1)} {angle(109)} {angle(twist)} 2 1 3" for twist in (120, -120)]


def mopac(keywords, rows):
    """Each job has a folder of its own, since some files must not exist beforehand."""
    folder = f"job{len(os.listdir('.'))}"
    os.mkdir(folder)
    kit.write(f"{folder}/job.dat", "\n".join([keywords, "A generated molecule", "", *rows, "", ""]))
    return kit.run(f"cd {folder} && FOR005=job.dat FOR012=job.arc mopac7"), folder


def values(pattern, text):
    found = [float(value) for value in re.findall(pattern.replace("#", NUMBER), text)]
    assert found, f"nothing like {pattern!r} in {text[-200:]!r}"
    return found


def heat(text):
    return values(r"FINAL HEAT OF FORMATION = *#", text)[0]


def first_iteration(keywords, rows):
    return values(r"ITERATION  1 .*ENERGY *# DELTAE", mopac(f"{keywords} 1SCF PL", rows)[0])[0]


@kit.feature("energies")
def hamiltonians(draw):
    results = {}
    for method in ("MNDO", "AM1", "PM3", "MINDO"):
        rows = molecule(draw, "fluoromethane" if method in ("AM1", "PM3") else "formaldehyde")
        text = mopac(f"{method} 1SCF SCFCRT=1.D-10", rows)[0]
        charges = text[text.index("NET ATOMIC CHARGES") : text.index(" POINT-CHG.")]
        results[method] = [
            first_iteration(method, rows),
            heat(text),
            values(r"IONIZATION POTENTIAL *= *#", text),
            values(r"\d +[A-Z] +# ", charges),
            values(r" SUM +\S+ +\S+ +\S+ +#", text),
        ]
    return results


@kit.feature("energies")
def gradients(draw):
    text = mopac("PM3 1SCF GRADIENTS PRECISE SCFCRT=1.D-11", molecule(draw, "fluoromethane"))[0]
    return [value / 10 for value in values(r"# +KCAL/(?:ANGSTROM|RADIAN)", text)]


@kit.feature("energies")
def open_shell(draw):
    rows = molecule(draw, "methylene")
    text = mopac("AM1 1SCF UHF TRIPLET SCFCRT=1.D-10", rows)[0]
    return first_iteration("AM1 UHF TRIPLET", rows), heat(text), values(r"\(S\*\*2\) *= *#", text)


@kit.feature("geometries")
def minima(draw):
    """Optimisers stop only near the minimum, where the heat is flat and the geometry is not."""
    results = []
    for keywords, name in (("AM1", "water"), ("PM3", "fluoromethane"), ("MNDO EF", "formaldehyde")):
        rows = molecule(draw, name)
        text, folder = mopac(f"{keywords} PRECISE GNORM=0.05", rows)
        archived = values(r"HEAT OF FORMATION *= *#", kit.read(f"{folder}/job.arc"))[0]
        results.append([first_iteration(keywords.split()[0], rows), heat(text), archived])
    return results


@kit.feature("geometries")
def stretched_bond(draw):
    rows = molecule(draw, "fluoromethane")
    rows[1] = f"C {draw.uniform(1.25, 1.55):.4f} 0"
    return heat(mopac("AM1 EF PRECISE GNORM=0.05", rows)[0])


@kit.feature("responses")
def vibrations(draw):
    rows = molecule(draw, "water")
    text = mopac("PM3 FORCE LET PRECISE", rows)[0]
    return first_iteration("PM3", rows), values(r"FREQ\. +#", text)[:3], values(r"ZERO POINT ENERGY *#", text)[0]


@kit.feature("responses")
def polarisability(draw):
    rows = molecule(draw, "formaldehyde") + ["", "0 1 1 0.001 500 150 0.001"]
    return values(r"ISOTROPIC AVERAGE ALPHA = *#", mopac("MNDO 1SCF POLAR", rows)[0])[0]


@kit.feature("responses")
def excited_state(draw):
    return heat(mopac("AM1 1SCF C.I.=2 SINGLET ROOT=2 SCFCRT=1.D-10", molecule(draw, "formaldehyde"))[0])
