"""This release's plans for a launch, and the code that it generates. Only the last group calls the device."""

import contextlib
import re
import struct
from unittest import mock

import kit
import numpy as np
import problem
from pycuda import _pvt_struct, compiler, driver, elementwise, gpuarray, reduction, tools

REALS = [np.dtype(name) for name in ("int16", "uint16", "int32", "uint32", "int64", "float32", "float64")]


class Device:
    """A made-up GPU, so that no value depends on the real one."""

    def __init__(self, draw, capability):
        self.compute_capability, names = lambda: capability, driver.device_attribute
        self.get_attribute = {
            names.WARP_SIZE: 32,
            names.MAX_THREADS_PER_BLOCK: draw.choice([512, 1024]),
            names.MAX_REGISTERS_PER_BLOCK: draw.choice([16384, 32768, 65536]),
            names.MAX_SHARED_MEMORY_PER_BLOCK: 16384 * draw.integer(1, 3),
            names.MULTIPROCESSOR_COUNT: draw.integer(2, 100),
        }.__getitem__


@contextlib.contextmanager
def modules():
    """Collects the code of each module in place of loading it, and the formats that its functions are prepared with."""
    from pycuda import scan

    sources, formats = [], []

    def module(source, **options):
        sources.append(source)
        function = mock.Mock(prepare=lambda layout, **_: formats.append(layout))
        return mock.Mock(get_function=lambda name: function)

    with mock.patch.object(compiler, "SourceModule", module), mock.patch.object(scan, "SourceModule", module):
        yield sources, formats


def outline(sources):
    """Comments and white space do not count."""
    codes = [re.findall(r"\w+|\S", re.sub(r"//[^\n]*|/\*.*?\*/", "", source, flags=re.S)) for source in sources]
    return [len(code) for code in codes], kit.digest(codes)


def compiled(source, table=(), **options):
    """What every release of nvcc puts in a cubin: its machine, its kernels, and the constants."""
    cubin = compiler.compile(source, arch="sm_75", cache_dir=False, **options)
    kernels = {name for name in re.findall(rb"\0\.nv\.constant0\.(\w+)(?=\0)", cubin)}
    return cubin[1:4], struct.unpack_from("<H", cubin, 18), kernels, struct.pack(f"<{len(table)}i", *table) in cubin


@kit.feature("plans")
def packed_arguments(draw):
    makers = dict.fromkeys("bBhHiIlLP", lambda: draw.integer(0, 127))
    makers.update(f=draw.normal, d=draw.normal, F=lambda: np.complex64(complex(*draw.normals(2))))
    makers.update(D=lambda: np.complex128(complex(*draw.normals(2))))
    layouts = [draw.text(6, sorted(makers)) for _ in range(30)]
    packed = [_pvt_struct.pack(layout, *[makers[letter]() for letter in layout]) for layout in layouts]
    return kit.digest([_pvt_struct.calcsize(layout) for layout in layouts]), kit.digest(packed)


@kit.feature("plans")
def bins_of_the_memory_pool(draw):
    pool = tools.PageLockedMemoryPool()
    sizes = [draw.integer(1, 2**power) for power in range(1, 31)]
    bins = [pool.bin_number(size) for size in sizes]
    return bins[-3:], kit.digest([bins, [pool.alloc_size(each) for each in bins], list(map(tools.bitlog2, sizes))])


@kit.feature("plans")
def occupancy_and_grids(draw):
    found = []
    for capability in [(1, 0), (1, 3), (2, 1), (3, 5), (7, 5)]:
        device = Device(draw, capability)
        data = tools.DeviceData(device)
        for _ in range(12):
            plan = tools.OccupancyRecord(data, draw.integer(1, 512), draw.integer(0, 9000), draw.integer(0, 30))
            grid, block = gpuarray.splay(draw.integer(1, 10 ** draw.integer(1, 7)), device)
            aligned = data.align_dtype(draw.integer(1, 999), draw.choice([4, 8, 16]))
            found.append([plan.tb_per_mp, plan.limited_by, plan.warps_per_mp, grid, block, aligned])
    return found[-1], kit.digest(found)


@kit.feature("plans")
def c_types(draw):
    names = ["unsigned", "long", "short", "unsigned char", "unsigned long", "double", "pycuda::complex<float>"]
    vectors = [draw.choice(["char", "ushort", "int", "long", "float"]) + draw.choice("1234") for _ in range(8)]
    found = []
    for name in draw.shuffled(names + vectors):
        argument = tools.parse_c_arg(draw.choice(["", "const "]) + name + draw.choice([" ", " *"]) + draw.text(5))
        found.append([argument.declarator(), argument.struct_char, argument.dtype.itemsize, argument.dtype.names])
    return found[0], kit.digest(found)


@kit.feature("generates")
def elementwise_kernels(draw):
    def types(count):
        return [draw.choice(REALS) for _ in range(count)]

    with modules() as (sources, formats):
        for use_range in (False, True):
            operation, name = f"x[i] += {draw.integer(2, 999)} * a", "map_" + draw.text(5)
            elementwise.get_elwise_kernel("float a, int *x", operation, name, use_range=use_range)
        elementwise.get_axpbyz_kernel(*types(3))
        elementwise.get_binary_op_kernel(*types(3), draw.choice("+-*/"))
        elementwise.get_put_kernel(*types(1), np.dtype("int32"), draw.integer(1, 4))
        elementwise.get_reverse_kernel(*types(1))
        elementwise.get_arange_kernel(*types(1))
        elementwise.get_if_positive_kernel(*types(2))
        elementwise.get_unary_func_kernel(draw.choice(["sin", "exp", "floor"]), *types(2))
    return outline(sources), formats


@kit.feature("generates")
def reductions(draw):
    with modules() as (sources, formats):
        reduction.ReductionKernel(draw.choice(REALS), "0", "a + b", f"x[i] % {draw.integer(2, 999)}", "int *x")
        reduction.get_subset_sum_kernel(draw.choice(REALS), np.dtype("int32"), draw.choice(REALS))
        reduction.get_minmax_kernel(draw.choice(["min", "max"]), draw.choice(REALS))
    return outline(sources), formats


@kit.feature("generates")
def scans(draw):
    from pycuda import scan

    with modules() as (sources, formats):
        scan.InclusiveScanKernel(draw.choice(REALS), "a + b", name_prefix="scan_" + draw.text(5))
        scan.ExclusiveScanKernel(draw.choice(REALS), "max(a, b)", neutral=str(draw.integer(0, 999)))
    return outline(sources), formats


@kit.feature("compiles")
def handwritten_kernel(draw):
    return compiled(problem.KERNEL, problem.TABLE)


@kit.feature("compiles")
def generated_kernel(draw):
    """It includes a header that comes with the source."""
    table = [draw.integer(1, 10**6) for _ in range(8)]
    preamble = "__constant__ int table[] = {" + ", ".join(map(str, table)) + "};"
    mapped, name = "abs(z[i]) * table[i % 8]", "sum_" + draw.text(5)
    with modules() as (sources, _):
        reduction.ReductionKernel(
            np.float32, "0", "a + b", mapped, "pycuda::complex<float> *z", name, preamble=preamble
        )
    return outline(sources), compiled(sources[0], table, no_extern_c=True)


@kit.feature("compiles")
def refused_kernel(draw):
    try:
        compiled(f"#error {draw.text(9)}", options=[f"-DSIZE={draw.integer(1, 999)}"])
    except driver.CompileError as error:
        return error.command_line[1:5], error.command_line[-1]


@kit.feature("launch")
def product(draw):
    import pycuda.autoinit  # noqa: F401

    multiply = compiler.SourceModule(problem.KERNEL, cache_dir=False).get_function("multiply")
    inputs = np.array(problem.INPUTS, dtype=np.int32)
    result = np.zeros_like(inputs)
    multiply(driver.Out(result), driver.In(inputs), block=(problem.SIZE, 1, 1), grid=(problem.ROWS, 1))
    return result
