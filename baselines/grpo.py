"""Trains a model on real episodes with TRL's GRPOTrainer.

python baselines/grpo.py lmdb picosat --model models/sft --output_dir models/grpo --env breakages=1

Every field of TRL's GRPOConfig is an option too.
"""

import functools
import sys

import torch
import yaml
from trl import GRPOConfig, GRPOTrainer, TrlParser

from envdeploy import EnvDeployError, Record
from envdeploy.adapters.trl import EnvironmentFactory, load_tokenizer, settle_together, task_dataset
from envdeploy.inputs import parse_yaml


def main(argv: list[str]) -> None:
    parser = TrlParser(GRPOConfig, description="Train a model on real episodes.")
    parser.add_argument("tasks", nargs="*", help="Names or folders. Default: the training split, without GPU tasks.")
    parser.add_argument("--model", required=True, help="A Hugging Face model or a folder.")
    parser.add_argument("--episodes", type=int, default=16, help="Seeds for each task, from 0 on.")
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="An option of the env.")
    parser.add_argument("--address", help="Run the episodes on this Ray cluster.")
    parser.add_argument("--record", metavar="FOLDER", help="Store the episodes, on the node that plays them.")
    # Tool output counts towards the length, and TRL sets no limit on turns.
    parser.set_defaults(max_completion_length=8192, max_tool_calling_iterations=50, bf16=torch.cuda.is_available())
    config, arguments = parser.parse_args_into_dataclasses(argv)
    options = {}
    for text in arguments.env:
        try:
            name, value = text.split("=", 1)
            options[name] = parse_yaml(value)
        except (ValueError, yaml.YAMLError):
            parser.error(f"--env takes NAME=VALUE, with a value as in YAML, not {text}")

    where = () if arguments.tasks else ("split=train", "gpu=no")
    problems = task_dataset(arguments.tasks, arguments.episodes, where=where)
    tokenizer = load_tokenizer(arguments.model)
    wrappers = [functools.partial(Record, folder=arguments.record, agent="grpo")] if arguments.record else []
    with EnvironmentFactory(tokenizer, address=arguments.address, wrappers=wrappers, **options) as factory:
        trainer = GRPOTrainer(
            arguments.model,
            reward_funcs=[settle_together],
            args=config,
            train_dataset=problems,
            processing_class=tokenizer,
            environment_factory=factory,
        )
        trainer.train(resume_from_checkpoint=config.resume_from_checkpoint)
    trainer.save_model()
    trainer.save_state()


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except EnvDeployError as error:
        sys.exit(str(error))
