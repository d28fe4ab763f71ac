import asyncio
import secrets

import psutil
import pytest

from envdeploy import AsyncDeployEnv, UsageError
from tests.conftest import require_backend
from tests.episode.test_neighbours import task_toml


def is_running(mark):
    return any(process.info["cmdline"] == ["sleep", mark] for process in psutil.process_iter(["cmdline"]))


async def until_running(mark):
    while not is_running(mark):
        await asyncio.sleep(0.02)


@pytest.fixture
def mark():
    return str(10**6 + secrets.randbelow(10**6))


def test_it_steps_forks_and_goes_back(make_task, backend):
    async def main():
        async with AsyncDeployEnv(make_task(task_toml("test -e done")), backend=backend, tokenizer="bytes") as env:
            await env.reset(seed=0)
            start = await env.snapshot()
            async with await env.fork() as branch:
                results = await asyncio.gather(env.step("touch done"), branch.step("true"))
            await env.reset(options={"snapshot": start})
            return [result[1] for result in (*results, await env.step("submit"))]

    assert asyncio.run(main()) == [1, 0, 0]


def test_more_steps_wait_at_once_than_the_loop_has_threads(make_task, mark):
    require_backend("native")
    task = make_task(task_toml("true"))

    async def main():
        envs = [AsyncDeployEnv(task, backend="native", tokenizer="bytes") for _ in range(40)]
        await asyncio.gather(*(env.reset(seed=0) for env in envs))
        steps = [asyncio.create_task(env.step(f"sleep {mark}{number}")) for number, env in enumerate(envs)]
        for number in range(len(envs)):
            await until_running(f"{mark}{number}")
        with pytest.raises(UsageError, match="Another call"):
            await envs[0].step("true")
        await asyncio.gather(*(env.close() for env in envs))
        return {str(end) for end in await asyncio.gather(*steps, return_exceptions=True)}

    assert asyncio.run(main()) == {"The env was closed during this call."}


@pytest.mark.parametrize("where", ["command", "check"])
def test_cancelling_a_step_leaves_nothing_running(make_task, backend, mark, where):
    hang = f"sleep {mark}1 & sleep {mark}"

    async def main():
        async with AsyncDeployEnv(make_task(task_toml("bash check")), backend=backend, tokenizer="bytes") as env:
            await env.reset(seed=0)
            step = asyncio.create_task(env.step(hang if where == "command" else f"echo '{hang}' >check"))
            await until_running(mark)
            step.cancel()
            with pytest.raises(asyncio.CancelledError):
                await step
            assert not is_running(mark) and not is_running(f"{mark}1")
            with pytest.raises(UsageError, match="reset"):
                await env.step("true")
            await env.reset(seed=0)
            assert (await env.step("echo true >check"))[1] == 1

    asyncio.run(main())
