"""Training language models with TRL: an environment factory for GRPO, and the data sets for GRPO and SFT."""

from envdeploy.adapters.trl.data import load_tokenizer, sft_dataset, task_dataset
from envdeploy.adapters.trl.env import EnvironmentFactory, settle_together

__all__ = ["EnvironmentFactory", "load_tokenizer", "settle_together", "sft_dataset", "task_dataset"]
