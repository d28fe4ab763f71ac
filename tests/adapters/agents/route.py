"""The same actions through mini-swe-agent and SkyRL-Gym, in their own venv."""

import contextlib
import json

from tests import venvs
from tests.models import services

DONE = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
_MINI = """
import contextlib, json, os, sys
runs, folder = json.loads(sys.argv[1]), sys.argv[2]
os.environ.update(MSWEA_SILENT_STARTUP="1", MSWEA_GLOBAL_CONFIG_DIR=folder, MSWEA_COST_TRACKING="ignore_errors")
os.environ["MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT"] = "1"
from minisweagent.agents import get_agent
from minisweagent.config import get_config_from_spec
from minisweagent.environments import get_environment
from minisweagent.models import get_model
from envdeploy import Fault

results = []
for run in runs:
    config = get_config_from_spec("mini.yaml")
    model = get_model("openai/tiny", config["model"] | {"model_kwargs": run["model"]})
    ours = {"environment_class": "envdeploy.adapters.mini_swe.MiniSweEnvironment", **run["environment"]}
    with contextlib.suppress(Fault), get_environment(config["environment"] | ours) as environment:
        agent = get_agent(model, environment, config["agent"] | run["agent"], default_type="default")
        agent.run(environment.prompt)
    results.append(agent.serialize()["info"])
print(json.dumps(results))
"""
_SKYRL = """
import json, sys
import skyrl_gym
from omegaconf import DictConfig
from skyrl_gym.metrics import aggregate_for_environment

skyrl_gym.register("envdeploy", entry_point="envdeploy.adapters.skyrl:SkyRLEnv")
results = []
for run in json.loads(sys.argv[1]):
    env = skyrl_gym.make("envdeploy", env_config=DictConfig(run.get("config", {})), extras=run["row"])
    prompt, _ = env.init([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "stale"}])
    steps = [env.step(reply) for reply in run["replies"]]
    results.append({"prompt": prompt, "steps": steps, "metrics": env.get_metrics()})
    env.close()
print(json.dumps([results, aggregate_for_environment("envdeploy", [each["metrics"] for each in results])]))
"""


def run_mini(runs, tmp_path):
    """Each run is the environment's settings, the agent's, and the model's commands. Importing litellm is slow."""
    with contextlib.ExitStack() as stack:
        endpoints = [stack.enter_context(contextlib.closing(services.Endpoint())) for _ in runs]
        described = []
        for endpoint, (environment, agent, commands) in zip(endpoints, runs, strict=True):
            endpoint.script = [services.call("bash", {"command": command}) for command in commands]
            model = {"api_base": endpoint.options["base_url"], "api_key": services.KEY}
            described.append({"environment": environment, "agent": agent, "model": model})
        printed = venvs.run("agents", _MINI, json.dumps(described, default=str), tmp_path / "mini-config")
    infos = json.loads(printed.splitlines()[-1])
    return [info | {"chat": endpoint.chats[-1]} for info, endpoint in zip(infos, endpoints, strict=True)]


def run_skyrl(runs):
    """What each run gave, and the metrics of all."""
    return json.loads(venvs.run("agents", _SKYRL, json.dumps(runs, default=str)).splitlines()[-1])


def mini_swe_agent(task_folder, actions: list[str], seed: int, tmp_path) -> float:
    [info] = run_mini([({"task": task_folder, "seed": seed}, {}, [*actions, DONE])], tmp_path)
    assert info["exit_status"] == "Submitted"
    return info["envdeploy"]["score"]


def skyrl(task_folder, actions: list[str], seed: int, tmp_path) -> float:
    replies = [*map(services.bash, actions), "```submit\n```"]
    [result], _ = run_skyrl([{"row": {"task": task_folder, "seed": seed}, "replies": replies}])
    assert result["steps"][-1]["done"] and not result["metrics"]["fault"]
    return sum(step["reward"] for step in result["steps"])
