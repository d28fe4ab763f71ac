"""Trains a small policy with RLlib's PPO on real sandboxes, and plays its checkpoint as an agent.

python baselines/ppo.py configs/ppo.yaml --out runs/ppo
envdeploy run picosat --breakages 1 --max-steps 4 --agent runs/ppo
"""

import argparse
import functools
import json
import re
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import torch
import yaml
from pydantic import BaseModel, BeforeValidator, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env

from envdeploy import EnvDeployError, UsageError
from envdeploy.adapters.rllib import Menu, make_env
from envdeploy.distributed import connect
from envdeploy.inputs import MAX_SETTINGS_MB, parse_yaml, read_bytes

WEIGHTS = "policy.pt"
MASKED = -1e9


def number(value: Any) -> Any:
    """YAML takes 3e-4 for text."""
    return float(value) if isinstance(value, str) and re.fullmatch(r"-?\d+\.?\d*[eE][-+]?\d+", value) else value


class Config(BaseModel, extra="forbid"):
    """`env` goes to `make_env`, and `ppo` to `PPOConfig.training`. Training ends at either limit."""

    env: dict[str, Any]
    ppo: dict[str, Annotated[Any, BeforeValidator(number)]] = {}
    runners: NonNegativeInt = 2
    iterations: PositiveInt = 1000
    minutes: PositiveFloat = 15


def networks() -> Any:
    observations, choices = Menu.spaces()
    inputs = observations["observations"].shape or ()

    def layers(outputs: int) -> Any:
        last = torch.nn.Linear(128, outputs)
        torch.nn.init.zeros_(last.weight)
        torch.nn.init.zeros_(last.bias)
        return torch.nn.Sequential(torch.nn.Linear(inputs[0], 128), torch.nn.Tanh(), last)

    return torch.nn.ModuleDict({"policy": layers(int(choices.n)), "value": layers(1)})


def logits(nets: Any, seen: dict[str, Any]) -> Any:
    return nets["policy"](seen["observations"]).masked_fill(seen["action_mask"] == 0, MASKED)


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    def setup(self) -> None:
        torch.set_num_threads(1)
        self.nets = networks()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {"action_dist_inputs": logits(self.nets, batch["obs"])}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return self.nets["value"](batch["obs"]["observations"]).squeeze(-1)


def count(*, episode: Any, metrics_logger: Any, **_: Any) -> None:
    info = episode.get_infos(-1)
    for name, value in {"episodes": 1, "successes": info["success"], "faults": bool(info["fault"])}.items():
        metrics_logger.log_value(name, int(value), reduce="lifetime_sum")


@functools.cache
def load(checkpoint: str) -> Any:
    weights = Path(checkpoint).expanduser() / WEIGHTS
    if not weights.is_file():
        raise UsageError(f"{checkpoint} is no checkpoint of baselines/ppo.py: it has no {WEIGHTS}.")
    nets = networks()
    nets.load_state_dict(torch.load(weights, weights_only=True))
    return nets


class Agent:
    """Takes the likeliest choice."""

    def __init__(self, checkpoint: str) -> None:
        self.nets = load(checkpoint)

    def reset(self, info: dict[str, Any]) -> None:
        self.menu = Menu()

    def act(self, observation: dict[str, Any]) -> str:
        seen = {name: torch.from_numpy(numbers) for name, numbers in self.menu.see(observation).items()}
        return self.menu.choose(int(logits(self.nets, seen).argmax()))


def read_config(path: Path) -> Config:
    try:
        return Config.model_validate(parse_yaml(read_bytes(path, MAX_SETTINGS_MB)))
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{path}: {'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}.") from None
    except (ValueError, yaml.YAMLError) as error:
        raise UsageError(f"{path} cannot be read: {error}") from None


def train(config: Config, out: Path, seed: int, address: str | None = None) -> None:
    """After each iteration, saves the policy and adds the totals so far to `curve.jsonl`."""
    began = time.monotonic()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder. Choose another --out.")
    try:
        settings = PPOConfig().training(**config.ppo)
    except TypeError as error:
        raise UsageError(f"The config's `ppo`: {error}") from None
    with make_env(config.env) as env:  # RLlib would take a mistake here for a crashed runner, and try again.
        env.reset(seed=seed)
    connect(address)
    register_env("envdeploy-menu", make_env)
    observations, choices = Menu.spaces()
    algorithm = (
        settings.environment(
            "envdeploy-menu",
            env_config=config.env,
            observation_space=observations,
            action_space=choices,
            disable_env_checking=True,
        )
        # Past a timeout, train() would return with no samples.
        .env_runners(num_env_runners=config.runners, num_cpus_per_env_runner=0.5, sample_timeout_s=None)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .callbacks(on_episode_end=count)
        .debugging(seed=seed)
        .build_algo()
    )
    out.mkdir(parents=True, exist_ok=True)
    try:
        for iteration in range(1, config.iterations + 1):
            sampled = algorithm.train()["env_runners"]
            point = {
                "iteration": iteration,
                "seconds": round(time.monotonic() - began, 1),
                "steps": int(sampled["num_env_steps_sampled_lifetime"]),
                **{name: int(sampled.get(name, 0)) for name in ("episodes", "successes", "faults")},
            }
            print(json.dumps(point), flush=True)
            with (out / "curve.jsonl").open("a") as curve:
                print(json.dumps(point), file=curve)
            state = algorithm.learner_group.get_weights()["default_policy"]
            torch.save({name.removeprefix("nets."): torch.tensor(value) for name, value in state.items()}, out / "new")
            (out / "new").replace(out / WEIGHTS)
            if time.monotonic() - began > 60 * config.minutes:
                break
        algorithm.save_to_path(str(out.absolute() / "rllib"))
    finally:
        algorithm.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a policy with PPO on real sandboxes.")
    parser.add_argument("config", type=Path, help="A file like configs/ppo.yaml.")
    parser.add_argument("--out", type=Path, required=True, help="A new folder for the checkpoint and the curve.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--address", help="A Ray cluster. Default: as for `envdeploy run`.")
    arguments = parser.parse_args()
    try:
        train(read_config(arguments.config), arguments.out, arguments.seed, arguments.address)
    except EnvDeployError as error:
        sys.exit(str(error))
