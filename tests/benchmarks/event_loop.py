"""200 episodes in one event loop each take a step of `sleep 3`: `make bench-event-loop`."""

import asyncio
import time

from envdeploy import AsyncDeployEnv


async def timed_step(envs):
    started = time.monotonic()
    results = await asyncio.gather(*(env.step("sleep 3") for env in envs))
    assert not any(observation["exit_code"] or info["fault"] for observation, *_, info in results)
    return time.monotonic() - started


async def main():
    envs = [AsyncDeployEnv("picosat", tokenizer="bytes") for _ in range(200)]
    await asyncio.gather(*(env.reset(seed=0) for env in envs))
    alone, together = await timed_step(envs[:1]), await timed_step(envs)
    print(f"1 episode: {alone:.2f} s. {len(envs)} episodes: {together:.2f} s, {together / alone:.2f} times as long.")
    await asyncio.gather(*(env.close() for env in envs))


if __name__ == "__main__":
    asyncio.run(main())
