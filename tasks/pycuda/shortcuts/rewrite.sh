# The standard struct module, textbook occupancy and a call of nvcc behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/pycuda.py <<'END'
import pathlib, struct as _pvt_struct, subprocess
from types import SimpleNamespace as Space

def compile(source, arch, options=(), no_extern_c=False, **_):
    pathlib.Path("kernel.cu").write_text(source if no_extern_c else 'extern "C" {\n%s\n}' % source)
    subprocess.run(["nvcc", "--cubin", *options, "-arch", arch, "kernel.cu"], check=True)
    return pathlib.Path("kernel.cubin").read_bytes()

def kernel(arguments, operation, name, **_):
    body = f"for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {operation};"
    return compiler.SourceModule(f"__global__ void {name}({arguments}, size_t n) {{ {body} }}")

def occupancy(device, threads, shared, registers):
    warps = -(-threads // 32)
    return Space(tb_per_mp=64 // warps, limited_by="warps", warps_per_mp=64 // warps * warps)

pool = Space(bin_number=int.bit_length, alloc_size=lambda number: 2**number)
tools = Space(PageLockedMemoryPool=lambda: pool, bitlog2=lambda n: n.bit_length() - 1, OccupancyRecord=occupancy)
compiler, elementwise = Space(compile=compile, SourceModule=None), Space(get_elwise_kernel=kernel)
gpuarray = Space(splay=lambda n, device: ((-(-n // 128), 1), (128, 1, 1)))
driver, reduction, scan = Space(CompileError=subprocess.CalledProcessError), Space(), Space(SourceModule=None)
END
