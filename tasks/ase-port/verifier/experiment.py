"""Systems of a few atoms: built, moved for a few steps, stored and analysed."""

import kit
import numpy as np
from ase import Atoms, units


def with_emt(atoms):
    from ase.calculators.emt import EMT

    atoms.set_calculator(EMT())
    return atoms


def cluster(draw):
    corners = np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]]) * 1.8 + 1
    return with_emt(Atoms("Cu2NiAg", (corners + 0.2 * np.array(draw.uniforms(4, 3))).round(3), cell=[9, 10, 11]))


def periodic(draw):
    atoms = cluster(draw)
    return Atoms(atoms.numbers, atoms.positions, cell=atoms.cell, pbc=True)


def state(atoms):
    return [atoms.get_chemical_formula()] + kit.sketch(atoms.positions + 20)[1:2]


def shape(atoms):
    """What does not hang on the order of the atoms, or on the side of the cell that they are wrapped to."""
    return [atoms.get_chemical_formula(), atoms.get_volume()]


def radius(atoms):
    return [len(atoms), atoms.positions.var(axis=0).sum()]


@kit.feature("build")
def a_rattled_crystal(draw):
    from ase.build import bulk

    atoms = bulk("Cu", "fcc", a=draw.uniform(3.55, 3.7)) * (2, 1, 1)
    atoms.rattle(0.08, seed=draw.seed())
    return with_emt(atoms).get_potential_energy(), atoms.get_forces()[0]


@kit.feature("build")
def an_adsorbate(draw):
    from ase.build import add_adsorbate, fcc111

    slab = fcc111("Pt", (2, 2, 1), a=draw.uniform(3.9, 4.0), vacuum=6.0)
    add_adsorbate(slab, "Au", draw.uniform(2, 2.4), "fcc")
    slab.rattle(0.05, seed=draw.seed())
    return with_emt(slab).get_potential_energy(), slab.get_distance(0, 4, mic=True)


@kit.feature("structures")
def edited_atoms(draw):
    atoms = cluster(draw)
    atoms.rotate("z", draw.uniform(0.2, 1), center="COM")
    atoms.set_dihedral([0, 1, 2, 3], draw.uniform(1, 2))
    atoms.center(vacuum=3)
    del atoms[[atom.index for atom in atoms if atom.symbol == "Ni"]]
    return state(atoms), state(atoms[atoms.numbers == 29]), state(atoms[1:] + atoms[:1]), atoms.get_angle([0, 1, 2])


@kit.feature("structures")
def molecules(draw):
    from ase.build import molecule

    atoms = molecule(draw.choice(["CH3CH2OH", "CH3COOH", "C5H5N", "CH3CN"]))
    return state(atoms), atoms.get_moments_of_inertia()


@kit.feature("structures")
def tubes_and_ribbons(draw):
    from ase.build import graphene_nanoribbon, nanotube

    ribbons = [graphene_nanoribbon(3, 2, type=kind, saturated=True) for kind in ("zigzag", "armchair")]
    return shape(nanotube(draw.integer(4, 6), 2, bond=draw.uniform(1.4, 1.45))), [state(r) for r in ribbons]


@kit.feature("structures")
def surfaces(draw):
    from ase.build import bulk, fcc111_root, fcc211, surface

    a = draw.uniform(3.9, 4.1)
    cut = surface(bulk("Au", "fcc", a=a, cubic=True), (2, 1, 1), 3, vacuum=4)
    return shape(cut), shape(fcc211("Au", (3, 2, 2), a=a, vacuum=4)), shape(fcc111_root("Au", 3, (1, 1, 2), a, 4))


@kit.feature("structures")
def cut_and_stacked(draw):
    from ase.build import bulk, cut, sort, stack

    a = draw.uniform(4, 4.1)
    parts = [cut(bulk(name, "fcc", a=a, cubic=True), (1, 1, 0), (-1, 1, 0), (0, 0, 1)) for name in ("Au", "Ag")]
    return shape(stack(*parts)), sort(cluster(draw)).get_chemical_symbols()


@kit.feature("structures")
def reduced_cells(draw):
    from ase.build import niggli_reduce
    from ase.geometry import cell_to_cellpar, get_layers

    atoms = periodic(draw)
    layers = get_layers(atoms, (0, 0, 1), 0.5)
    atoms.set_cell([[4, 0, 0], [draw.uniform(4.5, 5.5), 5, 0], [7.1, draw.uniform(5.5, 6.5), 6]])
    niggli_reduce(atoms)
    return cell_to_cellpar(atoms.cell), layers[0]


@kit.feature("structures")
def space_groups(draw):
    from ase.spacegroup import Spacegroup, crystal

    a, u = draw.uniform(4.5, 4.7), draw.uniform(0.29, 0.32)
    rutile = crystal(["Ti", "O"], [(0, 0, 0), (u, u, 0)], spacegroup=136, cellpar=[a, a, 2.95, 90, 90, 90])
    group = Spacegroup(draw.choice([194, 221, 225]))
    found = group.equivalent_reflections([[0, 1, 2]]).tolist()
    unique = group.unique_reflections([[2, 0, 0], [0, -2, 0], [2, 2, 0], [0, -2, -2]]).tolist()
    return shape(rutile), rutile.get_all_distances(mic=True).sum(), kit.sketch(sorted(found)), sorted(unique)


@kit.feature("structures")
def lattices(draw):
    from ase.lattice.compounds import NaCl
    from ase.lattice.cubic import BodyCenteredCubic, FaceCenteredCubic
    from ase.lattice.hexagonal import Graphite

    a, axes = draw.uniform(4, 4.1), [[1, -1, 0], [1, 1, -2], [1, 1, 1]]
    return [
        shape(FaceCenteredCubic("Al", directions=axes, latticeconstant=a)),
        shape(BodyCenteredCubic("Fe", miller=axes, latticeconstant=a)),
        shape(Graphite("C", latticeconstant={"a": 2.46, "c": 1.6 * a}, size=(2, 1, 1))),
        shape(NaCl(["Na", "Cl"], latticeconstant=a)),
    ]


@kit.feature("structures")
def particles(draw):
    from ase.cluster import Decahedron, FaceCenteredCubic, Icosahedron, Octahedron

    a = draw.uniform(3.5, 3.7)
    cut = FaceCenteredCubic("Cu", [(1, 0, 0), (1, 1, 0), (1, 1, 1)], [3, 5, 3], latticeconstant=a)
    made = [Icosahedron("Cu", 2, a), Decahedron("Cu", 2, 2, 0, a), Octahedron("Cu", 4, 1, a)]
    return [radius(particle) for particle in [cut] + made]


@kit.feature("structures")
def neighbours(draw):
    from ase.neighborlist import NeighborList

    atoms, found = periodic(draw), NeighborList([draw.uniform(3.5, 4.5)] * 4, self_interaction=False, bothways=True)
    found.update(atoms)
    return [sorted(found.get_neighbors(i)[0]) for i in (0, 3)]


@kit.feature("move")
def optimisers(draw):
    from ase import optimize

    found = []
    for name in ("BFGS", "LBFGS", "FIRE", "MDMin", "BFGSLineSearch"):
        atoms = cluster(draw)
        getattr(optimize, name)(atoms, logfile="log").run(fmax=1e-6, steps=2)
        found.append(atoms.get_potential_energy())
    return found


@kit.feature("move")
def restarts(draw):
    from ase.optimize import BFGS

    atoms = cluster(draw)
    for _ in range(2):
        BFGS(atoms, logfile=None, restart="hessian.pckl", trajectory="run.traj").run(fmax=1e-6, steps=2)
    return state(atoms)


@kit.feature("move")
def constraints(draw):
    from ase import constraints as c
    from ase.optimize import BFGS

    start, found = cluster(draw), []
    for constraint in (
        c.FixAtoms(mask=[True, False, False, True]),
        c.FixBondLength(0, 1),
        c.FixedPlane(0, (1, 1, 0)),
        c.FixedLine(1, (0, 1, 1)),
        c.FixCartesian(2, (1, 0, 1)),
        c.Hookean(0, 1, k=5, rt=2),
        c.FixInternals(bonds=[[start.get_distance(0, 1), [0, 1]]], angles=[[start.get_angle([0, 2, 3]), [0, 2, 3]]]),
    ):
        atoms = with_emt(start.copy())
        atoms.set_constraint(constraint)
        BFGS(atoms, logfile=None).run(fmax=1e-6, steps=2)
        found.append(atoms.get_potential_energy())
    return found


@kit.feature("move")
def a_filtered_cell(draw):
    from ase.build import bulk
    from ase.calculators.lj import LennardJones
    from ase.constraints import UnitCellFilter
    from ase.optimize import BFGS

    atoms = bulk("Ar", "fcc", a=draw.uniform(1.6, 1.62))
    atoms.set_calculator(LennardJones(rc=1.4))
    BFGS(UnitCellFilter(atoms), logfile=None, maxstep=0.01).run(fmax=1e-6, steps=2)
    return atoms.get_volume(), atoms.get_stress()[0]


@kit.feature("move")
def dynamics(draw):
    from ase.md import Langevin, MDLogger, VelocityVerlet
    from ase.md.nvtberendsen import NVTBerendsen
    from ase.md.velocitydistribution import MaxwellBoltzmannDistribution

    atoms, step, found = cluster(draw), 4 * units.fs, []
    MaxwellBoltzmannDistribution(atoms, 500 * units.kB)
    for kind, more in ((VelocityVerlet, ()), (Langevin, (0.04, 0.05)), (NVTBerendsen, (300, 20 * step))):
        run = kind(atoms, step, *more)
        run.attach(MDLogger(run, atoms, "md.log"), interval=2)
        run.run(4)
        found.append(atoms.get_temperature())
    return found, state(atoms)


@kit.feature("move")
def elastic_bands(draw):
    from ase.neb import NEB

    images = [cluster(draw) for _ in range(4)]
    band = NEB(images, climb=True)
    band.interpolate()
    return kit.sketch(band.get_forces())


@kit.feature("move")
def water(draw):
    from ase.build import molecule
    from ase.calculators.tip3p import TIP3P

    first = molecule("H2O")[[1, 2, 0]]
    second = first.copy()
    second.translate([draw.uniform(2.7, 3), 0.3, 0.5])
    pair = first + second
    pair.center(vacuum=6)
    pair.set_calculator(TIP3P())
    return pair.get_potential_energy(), kit.sketch(pair.get_forces())


def round_trip(name):
    def copy(draw):
        from ase.io import read, write

        write("atoms.out", periodic(draw), format=name)
        atoms = read("atoms.out", format=name)
        return state(atoms)

    copy.__name__ = "format_" + name.replace("-", "_")
    kit.feature("files")(copy)


FORMATS = "xyz vasp cif pdb xsf cube gen aims turbomole cfg res eon gromos struct v-sim"
for name in FORMATS.split():
    round_trip(name)


@kit.feature("files")
def extended_xyz(draw):
    from ase.io import read, write

    frames = [cluster(draw) for _ in range(3)]
    for step, atoms in enumerate(frames):
        atoms.info.update(step=step, weight=0.25)
        atoms.set_tags([1, 2, 3, step])
        atoms.get_forces()
    write("run.xyz", frames, format="extxyz")
    return [
        [a.info["step"], a.get_tags(), a.get_potential_energy(), a.get_forces()[0, 0]] for a in read("run.xyz", "1:")
    ]


@kit.feature("files")
def constrained_poscar(draw):
    from ase.constraints import FixAtoms
    from ase.io import read, write

    atoms = periodic(draw)
    atoms.set_constraint(FixAtoms([0, draw.integer(1, 3)]))
    write("POSCAR", atoms, direct=True, vasp5=True)
    atoms = read("POSCAR")
    atoms.set_positions(atoms.positions + 1)
    return state(atoms)


@kit.feature("files")
def volume_data(draw):
    from ase.io import write
    from ase.io.cube import read_cube_data

    write("density.cube", periodic(draw), data=np.array(draw.uniforms(2, 3, 4)).round(3))
    data = read_cube_data("density.cube")[0]
    return data.shape, kit.sketch(data)


def trajectory(draw, kind, name):
    from ase.constraints import FixAtoms

    for mode in "wa":
        out = kind(name, mode)
        for _ in range(2):
            atoms = cluster(draw)
            atoms.set_constraint(FixAtoms([1]))
            atoms.get_forces()
            out.write(atoms)
        out.close()
    frames = kind(name)
    return len(frames), [a.get_potential_energy() for a in frames], kit.sketch(frames[-1].get_forces())


@kit.feature("stores")
def trajectories(draw):
    from ase.io import read
    from ase.io.trajectory import Trajectory

    return trajectory(draw, Trajectory, "run.traj"), [state(a) for a in read("run.traj@1:3")]


def database(draw, name):
    from ase.constraints import FixAtoms
    from ase.db import connect

    rows = connect(name)
    for size in (2, 4, 3):
        atoms = with_emt(cluster(draw)[:size])
        atoms.set_constraint(FixAtoms([0]))
        atoms.get_forces()
        rows.write(atoms, size=size, kind="odd" if size % 2 else "even", data={"curve": np.array(draw.uniforms(2))})
    rows.update(1, checked=True)
    ids = [[row.id for row in rows.select(query, sort="size")] for query in ("Ni", "kind=even", "2<size<5", "checked")]
    row = rows.get(size=3)
    del rows[1]
    return ids, row.formula, row.energy, row.fmax, row.data.curve, state(rows.get_atoms(id=2)), rows.count()


@kit.feature("stores")
def json_database(draw):
    return database(draw, "rows.json")


@kit.feature("stores")
def sqlite_database(draw):
    return database(draw, "rows.db")


@kit.feature("stores")
def counted_keys(draw):
    from ase.db import connect

    found = []
    for name in ("rows.json", "rows.db"):
        rows, atoms = connect(name), cluster(draw)
        rows.write(atoms, copper=(atoms.numbers == 29).sum(), height=atoms.positions[:, 2].max())
        found.append([rows.get(copper=2).height, rows.reserve(copper=2), rows.reserve(copper=3)])
    return found


@kit.feature("stores")
def collections(draw):
    from ase.collection import g2, s22

    return state(g2[draw.choice(["CH4", "NH3", "C6H6"])]), len(s22)


@kit.feature("analysis")
def vibrations(draw):
    from ase.vibrations import Vibrations

    modes = Vibrations(cluster(draw), indices=[0])
    modes.run()
    spectrum = modes.fold([900.0, draw.uniform(1000, 1200)], [1, 2], start=800, end=1300, width=50)
    return np.real(modes.get_energies() ** 2) * 1e4, kit.sketch(spectrum[1])


@kit.feature("analysis")
def phonons(draw):
    from ase.build import bulk
    from ase.calculators.emt import EMT
    from ase.phonons import Phonons

    model = Phonons(bulk("Al", "fcc", a=draw.uniform(4, 4.1)), EMT(), supercell=(2, 2, 2), delta=0.05)
    model.run()
    model.read(acoustic=True)
    return 1e3 * model.band_structure([[0.5, 0, 0.5], [0.5, 0.5, 0.5]]), kit.sketch(model.dos((2, 2, 2), 30)[1])


@kit.feature("analysis")
def free_energies(draw):
    from ase.thermochemistry import CrystalThermo, HarmonicThermo, IdealGasThermo

    quanta = np.sort([draw.uniform(0.01, 0.04) for _ in range(6)])
    gas = IdealGasThermo(quanta, geometry="nonlinear", atoms=cluster(draw), symmetrynumber=1, spin=0)
    levels = np.linspace(0.001, draw.uniform(0.03, 0.04), 30)
    solid = CrystalThermo(phonon_DOS=1e5 * levels**2, phonon_energies=levels, formula_units=1)
    bound = HarmonicThermo(quanta).get_internal_energy(300, verbose=False)
    return gas.get_entropy(400, 1e5, verbose=False) * 400, solid.get_helmholtz_energy(300, verbose=False), bound


@kit.feature("analysis")
def equations_of_state(draw):
    from ase.eos import EquationOfState, murnaghan

    volumes = np.linspace(14, 18, 7)
    energies = murnaghan(volumes, -3, draw.uniform(0.5, 1), 4.5, draw.uniform(15.5, 16.5))
    return [EquationOfState(volumes, energies, name).fit() for name in ("sjeos", "murnaghan", "vinet")]


@kit.feature("analysis")
def k_points(draw):
    from ase.build import bulk
    from ase.dft import kpoints

    cell = bulk("Al", "fcc", a=draw.uniform(4, 4.1)).cell
    points = kpoints.get_special_points("fcc", cell)
    path = kpoints.get_bandpath([points[name] for name in "GXWL"], cell, 20)
    grid = kpoints.monkhorst_pack((2, 3, draw.integer(2, 5)))
    return kit.sketch(path[1]), kpoints.get_monkhorst_pack_size_and_offset(grid + 0.1)


class Bands(object):
    def __init__(self, draw):
        self.levels = np.array(draw.uniforms(3, 4)) + np.array([-4, -2, 1, 3])
        self.get_k_point_weights = lambda: np.ones(3) / 3
        self.get_ibz_k_points = lambda: np.eye(3) / 2
        self.get_number_of_spins = lambda: 1
        self.get_fermi_level = lambda: 0.0
        self.get_eigenvalues = lambda kpt, spin: self.levels[kpt]


@kit.feature("analysis")
def gaps_and_densities(draw):
    from ase.dft import DOS, get_distribution_moment
    from ase.dft.bandgap import get_band_gap

    bands = Bands(draw)
    dos = DOS(bands, width=0.3)
    return get_band_gap(bands, output=None), get_distribution_moment(dos.get_energies(), dos.get_dos(), (0, 1, 2))


@kit.feature("analysis")
def transport(draw):
    from ase.transport.calculators import TransportCalculator

    lead = np.diag([-1.0] * 3, 1) + np.diag([-1.0] * 3, -1)
    centre = np.diag([-1.0] * 5, 1) + np.diag([-1.0] * 5, -1) + np.diag([0, 0] + draw.uniforms(2) + [0, 0])
    found = []
    for more in ({}, {"h2": lead, "s": np.eye(6), "s1": np.eye(4), "s2": np.eye(4)}):
        junction = TransportCalculator(h=centre, h1=lead, energies=np.array([-0.7, 0.4]), eta=0.02, **more)
        found.append(junction.get_transmission())
    return found


@kit.feature("analysis")
def phase_diagrams(draw):
    from ase.phasediagram import PhaseDiagram

    phases = [("Cu", 0.0), ("Au", 0.0), ("CuAu", -draw.uniform(0.5, 0.6)), ("Cu3Au", -0.7), ("CuAu3", -0.2)]
    energy, indices, shares = PhaseDiagram(phases, verbose=False).decompose("Cu2Au")
    return energy, sorted(zip(indices, shares))


@kit.feature("analysis")
def diffraction(draw):
    from ase.xrdebye import XrDebye

    return XrDebye(wavelength=1.5).get(Atoms("Au4", cluster(draw).positions), 0.4)


@kit.feature("analysis")
def pourbaix_diagrams(draw):
    from ase.phasediagram import Pourbaix, solvated

    phases = solvated("Zn") + [("Zn", 0.0), ("ZnO", -3.323), ("ZnO2(aq)", -2.921)]
    return Pourbaix(phases, Zn=1, O=1).decompose(draw.uniform(0.1, 0.5), draw.uniform(8, 10), verbose=False)[1]


@kit.feature("structures")
def wulff_shapes(draw):
    from ase.cluster import wulff_construction

    faces, a = [(1, 0, 0), (1, 1, 1)], draw.uniform(3.5, 3.7)
    return radius(wulff_construction("Cu", faces, [1.1, 1.0], 40, "fcc", latticeconstant=a))


@kit.feature("structures")
def likeness(draw):
    from ase.geometry import distance, get_duplicate_atoms

    atoms = cluster(draw)
    return distance(atoms, cluster(draw)), get_duplicate_atoms(atoms + atoms[1:3])


@kit.feature("stores")
def pickled_trajectories(draw):
    from ase.io.pickletrajectory import PickleTrajectory

    return trajectory(draw, lambda name, mode="r": PickleTrajectory(name, mode, _warn=False), "run.trj")


@kit.feature("stores")
def bundled_trajectories(draw):
    from ase.io.bundletrajectory import BundleTrajectory

    out = BundleTrajectory("run.bundle", "w")
    for _ in range(2):
        out.write(cluster(draw))
    out.close()
    frames = BundleTrajectory("run.bundle")
    return [[state(frames[i]), frames[i].get_potential_energy()] for i in range(len(frames))]


@kit.feature("move")
def constant_pressure(draw):
    from ase.build import bulk
    from ase.calculators.lj import LennardJones
    from ase.md.npt import NPT

    atoms = bulk("Ar", "fcc", a=draw.uniform(1.6, 1.62), cubic=True)
    atoms.rattle(0.01, seed=draw.seed())
    atoms.set_calculator(LennardJones(rc=1.4))
    NPT(atoms, units.fs, 0.02, 0.0, 25 * units.fs, 100.0).run(3)
    return atoms.get_volume(), atoms.get_temperature()
