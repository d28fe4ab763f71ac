"""Short runs with long steps, in which each scheme's own error shows, and this release's random numbers and files."""

import struct

import kit
import problem
import rebound

SABA = ("1", "2", "4", "cm2", "cl3", "10,4", "8,6,4", "10,6,4", "h8,4,4", "h8,6,4", "h10,6,4")
EOS = ("lf", "lf4", "lf6", "lf8", "lf4_2", "lf8_6_4", "plf7_6_4", "pmlf4", "pmlf6")


def configured(target, **settings):
    for name, value in sorted(settings.items()):
        setattr(target, name, value)
    return target


def simulation(draw, **settings):
    found = configured(rebound.Simulation(), **settings)
    # Every new simulation seeds the generator from the clock.
    rebound.clibrebound.srand(draw.seed())
    return found


def system(draw, **settings):
    found = simulation(draw, dt=draw.uniform(0.9, 1.2), **settings)
    found.add(m=1.0)
    for axis in (1.0, 1.9, 3.4):
        angles = dict((name, draw.uniform(0, 6)) for name in ("Omega", "omega", "M"))
        found.add(m=draw.uniform(0.005, 0.02), a=axis, e=draw.uniform(0.02, 0.2), inc=draw.uniform(0.05, 0.3), **angles)
    found.move_to_com()
    return found


def crowd(draw, count, roots=1, **settings):
    """Spheres in a box of side 10, with masses that tell them apart."""
    found = simulation(draw, dt=0.05, **dict({"integrator": "leapfrog", "gravity": "none"}, **settings))
    found.configure_box(10.0 / roots, roots, roots, roots)
    for _ in range(count):
        x, y, z = (draw.uniform(-4.5, 4.5) for _ in range(3))
        vx, vy, vz = draw.normals(3)
        found.add(m=draw.uniform(0.1, 0.5), r=draw.uniform(0.4, 0.9), x=x, y=y, z=z / 3, vx=vx, vy=vy, vz=vz / 3)
    return found


def states(sim):
    return [each.xyz + each.vxyz for each in sim.particles]


def stepped(sim, steps=8):
    for _ in range(steps):
        sim.step()
    sim.integrator_synchronize()
    return kit.sketch(states(sim))[1:]


def layout(sim):
    """The tags and lengths of the fields in a saved simulation. Their contents include addresses and times."""
    sim.save("saved.bin")
    with open("saved.bin", "rb") as file:
        content = file.read()
    place, fields = 64, []
    while place + 16 <= len(content):
        fields.append(struct.unpack_from("<I4xQ", content, place))
        place += 16 + fields[-1][1]
    return len(content), kit.digest(fields)


@kit.feature("systems")
def orbital_elements(draw):
    sim = system(draw)
    sim.add(m=0.01, P=draw.uniform(50, 90), e=0.3, pomega=draw.uniform(), T=draw.uniform(), jacobi_masses=True)
    sim.add(a=7.0, e=0.1, inc=draw.uniform(2, 3), Omega=draw.uniform(), pomega=draw.uniform(), theta=draw.uniform())
    sim.add(a=-9.0, e=draw.uniform(1.2, 2), inc=0.3, Omega=0.4, omega=0.5, M=draw.uniform(), primary=sim.particles[0])
    sim.add(a=11.0, l=draw.uniform(), h=draw.uniform(0, 0.3), k=0.1, ix=draw.uniform(), iy=0.2)
    names = ("a", "e", "inc", "Omega", "omega", "pomega", "f", "M", "l", "theta", "T", "rhill", "n")
    orbits = [[getattr(orbit, name) for name in names] for orbit in sim.calculate_orbits()]
    return kit.sketch(states(sim)), kit.sketch(orbits), sim.calculate_energy(), sim.calculate_angular_momentum()


@kit.feature("systems")
def units(draw):
    found = []
    for mass in ("Mmercury", "Mvenus", "Mmars", "Msaturn", "Muranus", "Mneptune", "Mpluto"):
        sim = simulation(draw, units=("AU", "yr", "Msun"))
        sim.add(m=draw.uniform(1, 2), x=draw.uniform(1, 2), vy=draw.uniform(1, 2))
        sim.convert_particle_units(draw.choice(["km", "pc"]), draw.choice(["sidereal_yr", "yr2pi", "kyr"]), mass)
        found.append([sim.particles[0].m, sim.particles[0].vy])
    return found


@kit.feature("systems")
def names_and_removal(draw):
    sim, names = simulation(draw), [draw.text(draw.integer(1, 11)) + str(index) for index in range(12)]
    for name in names:
        sim.add(m=1.0, x=draw.uniform(), hash=name)
    for index, name in enumerate(draw.shuffled(names)[:5]):
        sim.remove(hash=name, keepSorted=bool(index % 2))
    return kit.digest([int(each.hash.value) for each in sim.particles]), kit.digest(sim.particles_ascii(4))


@kit.feature("systems")
def variational_particles(draw):
    sim, random = system(draw), system(draw)
    first = {}
    for name in ("a", "e", "inc", "Omega", "f", "m", "h", "ix", "lambda"):
        first[name] = sim.add_variation()
        first[name].vary(draw.integer(1, 3), name)
    for one, other in (("a", "e"), ("inc", "f"), ("h", "lambda")):
        sim.add_variation(order=2, first_order=first[one], first_order_2=first[other]).vary(2, one, other)
    random.init_megno(seed=draw.seed())
    return kit.sketch(states(sim)), kit.sketch(states(random))


@kit.feature("systems")
def saved_and_loaded(draw):
    sim = system(draw, integrator="saba")
    for _ in range(draw.integer(1, 20)):
        sim.add(a=draw.uniform(5, 9), f=draw.uniform(0, 6))
    return layout(sim), stepped(rebound.Simulation("saved.bin"), 2), stepped(sim.copy(), 1)


@kit.feature("planets")
def wisdom_holman(draw):
    choices = [{"corrector": order} for order in (0, 3, 7, 17)]
    choices += [{"coordinates": name} for name in ("democraticheliocentric", "whds")]
    choices += [{"kernel": name, "corrector": 11, "corrector2": 1} for name in ("modifiedkick", "composition", "lazy")]
    found = []
    for choice in choices:
        sim = system(draw, integrator="whfast")
        configured(sim.ri_whfast, safe_mode=draw.integer(0, 1), **choice)
        found.append(stepped(sim)[0])
    return found


@kit.feature("planets")
def splitting_schemes(draw):
    found = {}
    for name in SABA:
        sim = system(draw, integrator="saba")
        sim.ri_saba.type = name
        found[name] = stepped(sim)[0]
    for name, inner in zip(EOS, draw.shuffled(EOS)):
        sim = system(draw, integrator="eos")
        configured(sim.ri_eos, phi0=name, phi1=inner, n=draw.integer(2, 3))
        found[name] = stepped(sim, 4)[0]
    return found


@kit.feature("planets")
def integer_steps(draw):
    found = []
    for order in (2, 4, 6, 8, 10):
        sim = configured(system(draw, integrator="janus"), dt=0.4)
        configured(sim.ri_janus, order=order, scale_pos=1e-13, scale_vel=1e-13)
        found.append(stepped(sim)[0])
    return found


@kit.feature("planets")
def adaptive_steps(draw):
    """The tolerance is loose, since at the default one rounding takes part in the choice of the step."""
    found = []
    for everywhere in (0, 1):
        sim = system(draw)
        configured(sim.ri_ias15, epsilon=draw.uniform(0.01, 0.03), epsilon_global=everywhere)
        sim.integrate(12.0)
        found.append([sim.steps_done, kit.sketch(states(sim))])
    return found


@kit.feature("planets")
def close_encounter(draw):
    sim = simulation(draw, integrator="mercurius", dt=0.2)
    sim.ri_mercurius.hillfac = draw.uniform(3, 4)
    sim.add(m=1.0)
    sim.add(m=0.002, a=1.0, inc=0.02)
    sim.add(m=0.001, a=draw.uniform(1.2, 1.25), f=draw.uniform(0.4, 0.5))
    return stepped(sim, 12)


@kit.feature("planets")
def chaos_indicator(draw):
    sim = configured(system(draw, integrator="whfast"), dt=0.2)
    sim.init_megno(seed=draw.seed())
    return stepped(sim, 60), sim.calculate_megno(), sim.calculate_lyapunov()


@kit.feature("planets")
def drag_and_an_archive(draw):
    sim, strength = configured(system(draw, integrator="whfast"), dt=0.3), draw.uniform(0.01, 0.03)

    def drag(pointer):
        planet = pointer.contents.particles[1]
        planet.ax -= strength * planet.vx

    sim.automateSimulationArchive("archive.bin", interval=draw.uniform(1, 2))
    sim.integrate(9.0)
    archive = rebound.SimulationArchive("archive.bin")
    resumed = configured(archive[2], additional_forces=drag, force_is_velocity_dependent=1)
    return len(archive), archive.tmax, stepped(resumed), layout(sim)


@kit.feature("planets")
def heavy_planets(draw):
    """The default integrator, which the judge holds to its own solution."""
    sim = simulation(draw)
    for mass, (x, y, z), (vx, vy, vz) in problem.planets():
        sim.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    sim.integrate(problem.DURATION)
    return states(sim)


@kit.feature("collisions")
def hard_spheres(draw):
    """Many overlap at once, so the outcome depends on the shuffled order in which they are resolved."""
    found = {}
    for search in ("direct", "tree", "line", "linetree"):
        sim = crowd(draw, 40, collision=search, collision_resolve="hardsphere", boundary="periodic")
        found[search] = stepped(sim, 12), sim.collisions_Nlog, sim.collisions_plog
    return found


@kit.feature("collisions")
def mergers(draw):
    found = []
    for search, keep in (("direct", 0), ("direct", 1), ("tree", 0)):
        sim = crowd(draw, 30, collision=search, collision_resolve="merge", boundary="open")
        sim.collision_resolve_keep_sorted = keep
        stepped(sim, 12)
        if search == "tree":
            sim.tree_update()
        found.append([sim.N, kit.sketch(states(sim)), kit.sketch([[each.m, each.r] for each in sim.particles])])
    return found


@kit.feature("collisions")
def tree_gravity(draw):
    found = []
    for roots in (1, 2):
        sim = crowd(draw, 60, roots, gravity="tree", boundary="periodic", softening=0.3)
        sim.opening_angle2 = draw.uniform(0.5, 1.5)
        sim.configure_ghostboxes(roots - 1, 0, 0)
        found.append([stepped(sim, 6), layout(sim)])
    return found


@kit.feature("collisions")
def shearing_ring(draw):
    sim = crowd(draw, 40, integrator="sei", gravity="tree", boundary="shear", collision="tree", softening=0.3)
    sim.configure_ghostboxes(1, 1, 0)
    sim.ri_sei.OMEGA, softness = draw.uniform(0.5, 1), draw.uniform(0.2, 0.6)
    sim.collision_resolve, sim.minimum_collision_velocity = "hardsphere", draw.uniform(0.1, 0.3)
    sim.coefficient_of_restitution = lambda _, speed: 1 / (1 + softness * abs(speed))
    return stepped(sim, 12), sim.collisions_Nlog, sim.collisions_plog
