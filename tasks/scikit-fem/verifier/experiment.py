"""Small problems on uneven grids. The loads oscillate, so that the rule of quadrature shows in the results."""

import kit
import numpy as np
import skfem as fem
from skfem.models.poisson import laplace, mass


def ticks(draw, count):
    steps = np.cumsum([0] + [draw.uniform(1, 2) for _ in range(count)])
    return steps / steps[-1]


def load(draw):
    a, b, c = draw.uniform(14, 20), draw.uniform(11, 17), draw.uniform(0, 3)
    return fem.LinearForm(lambda v, w: 100 * (0.2 + np.sin(a * w.x[0] + c) * np.cos(b * w.x[1])) * v)


def rim(basis):
    return basis.get_dofs(basis.mesh.boundary_facets()).all()


def poisson(basis, source):
    return fem.solve(*fem.condense(fem.asm(laplace, basis), fem.asm(source, basis), D=rim(basis)))


@kit.feature("poisson")
def triangles_and_quadrilaterals(draw):
    found = []
    for kind, element in (
        (fem.MeshTri, fem.ElementTriP1),
        (fem.MeshTri, fem.ElementTriP2),
        (fem.MeshQuad, fem.ElementQuad1),
        (fem.MeshQuad, fem.ElementQuad2),
    ):
        basis = fem.InteriorBasis(kind.init_tensor(ticks(draw, 3), ticks(draw, 4)), element())
        found.append(kit.sketch(poisson(basis, load(draw))))
    return found


@kit.feature("poisson")
def adaptive_refinement(draw):
    mesh = fem.MeshTri.init_tensor(ticks(draw, 4), ticks(draw, 4))
    mesh.refine(fem.adaptive_theta(np.array(draw.uniforms(mesh.t.shape[1]))))
    return mesh.t.shape, kit.sketch(poisson(fem.InteriorBasis(mesh, fem.ElementTriP1()), load(draw)))


@kit.feature("poisson")
def a_robin_boundary(draw):
    mesh = fem.MeshTri.init_lshaped()
    mesh.refine()
    inside, edge = fem.InteriorBasis(mesh, fem.ElementTriP1()), fem.FacetBasis(mesh, fem.ElementTriP1())
    matrix = fem.asm(laplace, inside) + draw.uniform(1, 4) * fem.asm(mass, edge)
    return kit.sketch(fem.solve(matrix, fem.asm(load(draw), inside)))


@kit.feature("mechanics")
def a_loaded_block(draw):
    from skfem.models.elasticity import lame_parameters, linear_elasticity

    found = []
    for kind, element in ((fem.MeshTet, fem.ElementTetP1), (fem.MeshHex, fem.ElementHex1)):
        mesh = kind.init_tensor(ticks(draw, 2), ticks(draw, 2), ticks(draw, 1))
        basis = fem.InteriorBasis(mesh, fem.ElementVectorH1(element()), intorder=2)
        stiffness = fem.asm(linear_elasticity(*lame_parameters(draw.uniform(5, 9), draw.uniform(0.2, 0.4))), basis)
        held = basis.nodal_dofs[:, mesh.p[0] < 1e-9].flatten()
        found.append(kit.sketch(fem.solve(*fem.condense(stiffness, np.array(draw.normals(basis.N)), D=held))))
    return found


@kit.feature("mechanics")
def a_clamped_plate(draw):
    from skfem.helpers import dd, ddot

    basis = fem.InteriorBasis(fem.MeshTri.init_tensor(ticks(draw, 3), ticks(draw, 3)), fem.ElementTriMorley())
    bending = fem.asm(fem.BilinearForm(lambda u, v, w: ddot(dd(u), dd(v))), basis)
    return fem.solve(*fem.condense(bending, fem.asm(load(draw), basis), D=rim(basis)))[basis.nodal_dofs[0]]


@kit.feature("mechanics")
def vibration_modes(draw):
    basis = fem.InteriorBasis(fem.MeshQuad.init_tensor(ticks(draw, 4), 1.3 * ticks(draw, 4)), fem.ElementQuad2())
    values, _ = fem.solve(*fem.condense(fem.asm(laplace, basis), fem.asm(mass, basis), D=rim(basis)))
    return sorted(values)


@kit.feature("mechanics")
def stokes_flow(draw):
    from skfem.helpers import ddot, div, grad

    @fem.BilinearForm
    def stokes(u, p, v, q, w):
        return ddot(grad(u), grad(v)) - div(u) * q - div(v) * p - 0.01 * p * q

    element = fem.ElementVectorH1(fem.ElementTriP2()) * fem.ElementTriP1()
    basis = fem.InteriorBasis(fem.MeshTri.init_tensor(ticks(draw, 3), ticks(draw, 3)), element, intorder=4)
    walls = np.intersect1d(rim(basis), basis.split_indices()[0])
    flow = fem.solve(*fem.condense(fem.asm(stokes, basis), np.array(draw.normals(basis.N)), D=walls))
    return [kit.sketch(part) for part, _ in basis.split(flow)]


@kit.feature("files")
def saved_meshes(draw):
    from skfem.io import json

    mesh = fem.MeshTri.init_tensor(ticks(draw, 3), ticks(draw, 2))
    mesh.define_boundary("left", lambda x: x[0] < 1e-9)
    json.to_file(mesh, "mesh.json")
    copy = json.from_file("mesh.json")
    fem.MeshTet.init_tensor(ticks(draw, 2), ticks(draw, 2), ticks(draw, 2)).save("solid.vtk")
    solid = fem.MeshTet.load("solid.vtk")
    return kit.sketch(copy.p), copy.boundaries["left"], kit.sketch(solid.p), kit.digest(solid.t), solid.interior_edges()


@kit.feature("files")
def a_gmsh_file(draw):
    nodes = ["1 0 0 0", "2 1 0 0", "3 1 1 0", "4 0 1 0", "5 %f %f 0" % (draw.uniform(0.3, 0.7), draw.uniform(0.3, 0.7))]
    cells = ["1 1 2 1 1 1 2"] + ["%d 2 2 2 1 %d %d 5" % (i + 1, i, i % 4 + 1) for i in range(1, 5)]
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$PhysicalNames", "2", '1 1 "floor"', '2 2 "air"']
    lines += ["$EndPhysicalNames", "$Nodes", "5"] + nodes + ["$EndNodes", "$Elements", "5"] + cells + ["$EndElements"]
    mesh = fem.MeshTri.load(kit.write("room.msh", "\n".join(lines) + "\n"))
    solution = poisson(fem.InteriorBasis(mesh, fem.ElementTriP2()), load(draw))
    return mesh.boundaries, mesh.subdomains, kit.sketch(solution)


@kit.feature("files")
def probes(draw):
    basis = fem.InteriorBasis(fem.MeshTri.init_tensor(ticks(draw, 4), ticks(draw, 4)), fem.ElementTriP2())
    return basis.interpolator(poisson(basis, load(draw)))(0.1 + 0.8 * np.array(draw.uniforms(2, 6)))
