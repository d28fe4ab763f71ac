"""Episodes on a real NVIDIA GPU. `make gpu` runs them, and without a GPU they are skipped."""

import pytest

from envdeploy.sandbox.cdi import output_of
from tests.toy_task import write_task
from tests.waiting import wait_until


def query(field):
    return output_of("nvidia-smi", "--id=0", f"--query-gpu={field}", "--format=csv,noheader,nounits").strip()


UUID = query("uuid")
pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600), pytest.mark.skipif(not UUID, reason="there is no GPU")]

TOML = """\
format = 1
image = "cuda"

[source]
path = "source"

[limits]
gpus = 1

[[milestones]]
name = "squares"
stage = "inference"
run = "./squares $((ENVDEPLOY_SEED % 1000))"
judge = "python3 -S /judge/squares.py"
"""
FILES = {
    "prepare.sh": "python3 -c 'import torch' || pip install --no-cache-dir torch numpy\n",
    "judge/squares.py": """\
import json, os, sys
first = int(os.environ["ENVDEPLOY_SEED"]) % 1000
print(json.dumps({"pass": sys.stdin.read().split() == [str((first + i) ** 2) for i in range(8)]}))
""",
    "source/squares.cu": """\
#include <cstdio>
#include <cstdlib>
__global__ void square(int *out, int first) { int n = first + threadIdx.x; out[threadIdx.x] = n * n; }
int main(int, char **words) {
  int *device, host[8];
  cudaMalloc(&device, sizeof host);
  square<<<1, 8>>>(device, atoi(words[1]));
  if (cudaError_t error = cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost))
    return fputs(cudaGetErrorString(error), stderr), 1;
  for (int each : host) printf("%d ", each);
}
""",
    "source/with_torch.py": """\
import torch
weights = torch.ones(4, 1, 3, 3, device="cuda", requires_grad=True)
batches = torch.utils.data.DataLoader(torch.ones(8, 1, 5, 5), batch_size=4, num_workers=2, pin_memory=True)
for batch in batches:
    torch.nn.functional.conv2d(batch.cuda(), weights).sum().backward()
square = weights.grad.reshape(6, 6)
print(torch.cuda.device_count(), int((square @ square)[0, 0]))
""",
    "source/with_triton.py": """\
import torch, triton, triton.language as tl
@triton.jit
def double(numbers):
    places = numbers + tl.arange(0, 4)
    tl.store(places, 2 * tl.load(places))
numbers = torch.arange(4, device="cuda")
double[(1,)](numbers)
print(*numbers.tolist())
""",
    "source/with_nccl.py": """\
import torch, torch.distributed as distributed
distributed.init_process_group("nccl", "tcp://127.0.0.1:29500", rank=0, world_size=1, device_id=torch.device("cuda:0"))
numbers = torch.arange(4, device="cuda")
distributed.all_reduce(numbers)
print(*numbers.tolist())
distributed.destroy_process_group()
""",
    "source/holder.py": """\
import os, time, torch
held = torch.ones(1 << 31, dtype=torch.uint8, device="cuda")
open("/tmp/holding", "w").close()
while not os.path.exists("/tmp/asked"):
    held[:1000].sum().item(), time.sleep(0.01)
print(held[:1000].sum().item())
""",
}
BUILD = "nvcc -arch=native -o squares squares.cu"
HOLD = "python3 holder.py >/tmp/held & until [ -e /tmp/holding ] || ! kill -0 $!; do sleep 0.1; done"
LIST = "nvidia-smi --query-gpu=uuid --format=csv,noheader"


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return write_task(tmp_path_factory.mktemp("tasks") / "squares", TOML, FILES)


@pytest.fixture
def begin(make_env, task, backend):
    def begin(task=task, gpu_ids=(UUID,), **options):
        env = make_env(task, backend=backend, gpu_ids=gpu_ids, **options)
        env.reset(seed=0)
        return env

    return begin


def out(env, command):
    observation = env.step(command)[0]
    assert observation["exit_code"] == 0, observation["stdout"] + observation["stderr"]
    return observation["stdout"].strip()


@pytest.mark.parametrize("name", ["0", UUID, UUID[:12]], ids=["index", "uuid", "prefix"])
def test_nvidia_smi_lists_the_chosen_gpu(begin, name):
    assert out(begin(gpu_ids=[name]), LIST) == UUID


def test_a_kernel_runs_and_its_milestone_is_paid(begin):
    env = begin()
    assert env.step("touch squares")[1] == 0
    assert env.step(f"rm squares; {BUILD}")[1] == 1
    assert env.unwrapped.verify(seed=5).success


@pytest.mark.parametrize(("library", "printed"), [("torch", "1 31104"), ("triton", "0 2 4 6"), ("nccl", "0 1 2 3")])
def test_a_library_uses_the_gpu(begin, library, printed):
    assert out(begin(), f"python3 with_{library}.py").splitlines()[-1] == printed


def test_a_user_other_than_root_has_the_gpu(begin, make_task):
    env = begin(make_task(f'user = "nobody"\n{TOML}', FILES), reward="final")
    assert out(env, f"{BUILD} && ./squares 2 && id -un") == "4 9 16 25 36 49 64 81 nobody"


def test_snapshots_and_forks_have_the_gpu_while_a_job_keeps_its_memory(begin):
    env = begin(reward="final")
    out(env, f"{BUILD}; {HOLD}")
    assert env.unwrapped.verify().success
    snapshot = env.unwrapped.snapshot()
    with env.unwrapped.fork() as fork:
        assert out(fork, "./squares 1").startswith("1 4 9")
    assert out(env, "touch /tmp/asked; wait; cat /tmp/held") == "1000"
    env.reset(options={"snapshot": snapshot})
    assert out(env, LIST) == UUID
    assert env.step("submit")[1] == 1


def test_a_task_without_gpus_sees_none(begin, make_task):
    env = begin(make_task(TOML.replace("gpus = 1", ""), FILES))
    assert out(env, "ls /dev | grep nvidia; type -p nvidia-smi; ldconfig -p | grep -F libcuda.so.1; true") == ""
    assert out(env, "python3 -c 'import torch; print(torch.cuda.device_count())'") == "0"


@pytest.mark.parametrize("ending", ["close", "reset", "time limit"])
def test_the_gpus_memory_is_free_afterwards(begin, ending):
    def used():
        return int(query("memory.used"))

    env = begin(reward="final", command_timeout=30 if ending == "time limit" else 300)
    before = used()
    if ending == "time limit":
        assert env.step(f"{HOLD}; ls /tmp/holding; wait")[0]["stdout"] == "/tmp/holding\n"
    else:
        out(env, HOLD)
        assert used() > before + 2000
        getattr(env, ending)()
    wait_until(lambda: used() < before + 100)
