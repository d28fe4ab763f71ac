"""Systems of a few metal atoms, moved for a few steps."""

import kit
import numpy as np
from ase import Atoms, units


def with_emt(atoms):
    from ase.calculators.emt import EMT

    atoms.set_calculator(EMT())
    return atoms


def cluster(draw):
    corners = np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]]) * 1.8
    return with_emt(Atoms("Cu2NiAg", corners + 0.2 * np.array(draw.uniforms(4, 3))))


def copper(draw):
    from ase.build import bulk

    atoms = bulk("Cu", "fcc", a=draw.uniform(3.55, 3.7), cubic=True)
    atoms.rattle(0.08, seed=draw.seed())
    return atoms


@kit.feature("build")
def a_rattled_crystal(draw):
    atoms = with_emt(copper(draw))
    return atoms.get_potential_energy(), atoms.get_forces(), kit.sketch((atoms * (2, 1, 1)).positions)


@kit.feature("build")
def an_adsorbate(draw):
    from ase.build import add_adsorbate, fcc111

    slab = fcc111("Pt", (2, 2, 1), a=draw.uniform(3.9, 4.0), vacuum=6.0)
    add_adsorbate(slab, "Au", draw.uniform(2, 2.4), "fcc")
    slab.rattle(0.05, seed=draw.seed())
    return with_emt(slab).get_potential_energy(), slab.get_center_of_mass(), slab.get_distance(0, 4, mic=True)


@kit.feature("move")
def relaxation(draw):
    from ase.constraints import FixAtoms
    from ase.optimize import BFGS, FIRE, LBFGS

    found = []
    for optimiser in (BFGS, LBFGS, FIRE):
        atoms = cluster(draw)
        atoms.set_constraint(FixAtoms(indices=[0]))
        optimiser(atoms, logfile=None).run(fmax=1e-6, steps=4)
        found.append([atoms.get_potential_energy(), kit.sketch(atoms.positions)])
    return found


@kit.feature("move")
def dynamics_and_files(draw):
    from ase.io import read, write
    from ase.io.trajectory import Trajectory
    from ase.md.langevin import Langevin
    from ase.md.velocitydistribution import MaxwellBoltzmannDistribution

    atoms = cluster(draw)
    atoms.set_cell([12.0, 12.0, 12.0])
    MaxwellBoltzmannDistribution(atoms, 500 * units.kB)
    dynamics, trajectory = Langevin(atoms, 4 * units.fs, 500 * units.kB, 0.05), Trajectory("run.traj", "w", atoms)
    dynamics.attach(trajectory.write, interval=2)
    dynamics.run(6)
    trajectory.close()
    energies, copies = (
        [[frame.get_potential_energy(), frame.get_kinetic_energy()] for frame in read("run.traj", ":")],
        [],
    )
    for name in ("last.xyz", "POSCAR"):
        write(name, Atoms(atoms.numbers, atoms.positions.round(4) + 1, cell=atoms.cell, pbc=True))
        copies.append([read(name).get_chemical_symbols(), kit.sketch(read(name).positions)])
    return energies, copies


@kit.feature("move")
def an_elastic_band(draw):
    from ase.neb import NEB

    images = [cluster(draw) for _ in range(4)]
    band = NEB(images)
    band.interpolate()
    return kit.sketch(band.get_forces()), [image.get_potential_energy() for image in images]


@kit.feature("crystals")
def space_groups(draw):
    from ase.lattice.cubic import FaceCenteredCubic
    from ase.spacegroup import crystal

    a, u = draw.uniform(4.5, 4.7), draw.uniform(0.29, 0.32)
    rutile = crystal(["Ti", "O"], [(0, 0, 0), (u, u, 0)], spacegroup=136, cellpar=[a, a, 2.95, 90, 90, 90])
    turned = FaceCenteredCubic(
        "Al", directions=[[1, -1, 0], [1, 1, -2], [1, 1, 1]], latticeconstant=draw.uniform(4, 4.1)
    )
    distances = np.sort(rutile.get_all_distances(mic=True).ravel())
    return rutile.get_chemical_symbols(), kit.sketch(distances), len(turned), turned.get_volume()


@kit.feature("crystals")
def vibrations_and_free_energies(draw):
    from ase.thermochemistry import CrystalThermo, IdealGasThermo
    from ase.vibrations import Vibrations

    atoms = cluster(draw)
    vibrations = Vibrations(atoms, indices=[0])
    vibrations.run()
    quanta = np.sort([draw.uniform(0.01, 0.04) for _ in range(6)])
    gas = IdealGasThermo(quanta, geometry="nonlinear", atoms=atoms, symmetrynumber=1, spin=0)
    levels = np.linspace(0.001, draw.uniform(0.03, 0.04), 30)
    solid = CrystalThermo(phonon_DOS=1e5 * levels**2, phonon_energies=levels, formula_units=1)
    squares = np.real(vibrations.get_energies() ** 2) * 1e4
    return squares, gas.get_entropy(400.0, 1e5, verbose=False) * 400, solid.get_helmholtz_energy(300.0, verbose=False)


@kit.feature("potential")
def embedded_atoms(draw):
    from ase.calculators.eam import EAM

    atoms = copper(draw)
    atoms.set_calculator(EAM(potential="/data/potentials/Cu_mishin1.eam.alloy"))
    energy, forces = atoms.get_potential_energy(), atoms.get_forces()
    atoms.set_cell(atoms.cell * draw.uniform(1.02, 1.05), scale_atoms=True)
    return energy, forces, atoms.get_potential_energy()
