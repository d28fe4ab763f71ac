"""The same actions get the same score, whichever harness plays them."""

import asyncio

import pytest

from envdeploy import AsyncDeployEnv, DeployEnv
from tests.adapters.agents.route import mini_swe_agent, skyrl
from tests.adapters.harbor.route import harbor
from tests.serving.http.route import openenv, verifiers
from tests.serving.local.route import mcp, shell

# The second milestone needs a variable from an earlier step, and the third is never reached.
ACTIONS = ["touch built", "export MODE=fast", "false"]
TOML = 'format = 1\nnetwork = "none"\n' + "".join(
    f'[[milestones]]\nname = "m{weight}"\nstage = "setup"\nweight = {weight}\nrun = "{run}"\n'
    for weight, run in ((1, "test -e built"), (2, "test $MODE = fast"), (5, "test -e trained"))
)


def plain(task, actions, seed, tmp_path):
    with DeployEnv(task, tokenizer="bytes") as env:
        env.reset(seed=seed)
        return sum(env.step(action)[1] for action in [*actions, "submit"])


def event_loop(task, actions, seed, tmp_path):
    async def play():
        async with AsyncDeployEnv(task, tokenizer="bytes") as env:
            await env.reset(seed=seed)
            return sum([(await env.step(action))[1] for action in [*actions, "submit"]])

    return asyncio.run(play())


@pytest.mark.parametrize("route", [plain, event_loop, mcp, shell, openenv, verifiers, harbor, mini_swe_agent, skyrl])
def test_every_route_gives_the_same_score(route, make_task, tmp_path):
    assert route(make_task(TOML), ACTIONS, 3, tmp_path) == 3 / 8
