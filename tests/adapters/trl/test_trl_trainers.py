"""TRL's own trainers, through the baselines' scripts, on a tiny model that is made here and on SmolLM2."""

import asyncio
import itertools
import json
import runpy

import gymnasium as gym
import pytest

import envdeploy
from envdeploy import Fault, UsageError, folders
from envdeploy.adapters.trl import EnvironmentFactory, load_tokenizer, settle_together, sft_dataset, task_dataset
from envdeploy.adapters.trl.env import ENDED
from envdeploy.rollouts import read_episodes
from envdeploy.rollouts.export.training_data import export_sft
from envdeploy.tasks import load
from tests.toy_task import CONFIGURE, MEND

pytestmark = pytest.mark.slow
PRETRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def export(toy, tmp_path_factory):
    """The oracle's episode and an idle one. A model that copies both earns unequal rewards, which GRPO needs."""
    pytest.importorskip("trl")
    folder = tmp_path_factory.mktemp("export")
    for agent in ("oracle", "noop"):
        envdeploy.run(toy, agent, out=folder / agent)
    export_sft(read_episodes([folder / "oracle", folder / "noop"]), folder / "sft.jsonl", min_score=0)
    return folder / "sft.jsonl"


@pytest.fixture(scope="module")
def model(export, tmp_path_factory):
    import tokenizers
    import transformers

    folder, vocabulary = tmp_path_factory.mktemp("model"), tokenizers.ByteLevelBPETokenizer()
    rows = map(json.loads, export.read_text().splitlines())
    texts = [json.dumps([row["messages"], row["tools"]]) for row in rows]  # An episode's id differs from run to run.
    vocabulary.train_from_iterator(texts, 600, 1, special_tokens=["<|im_start|>", "<|im_end|>", "<|pad|>"])
    vocabulary.save(str(folder / "tokenizer.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), eos_token="<|im_end|>", pad_token="<|pad|>"
    )
    tokenizer.save_pretrained(folder)
    transformers.set_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=1, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


def train(script, source, out, **options):
    """Returns the log of each step, and whether the weights changed."""
    from transformers import AutoModelForCausalLM

    options |= {"output_dir": out, "logging_steps": 1, "save_strategy": "no", "gradient_checkpointing": False}
    main = runpy.run_path(str(folders.bundled("baselines") / script))["main"]
    main([str(source), "--use_cpu", "--bf16=False", *(f"--{name}={value}" for name, value in options.items())])
    before, after = (
        AutoModelForCausalLM.from_pretrained(name, dtype="float32").state_dict() for name in (options["model"], out)
    )
    log = json.loads((out / "trainer_state.json").read_text())["log_history"][:-1]
    return log, any(not before[name].equal(after[name]) for name in before)


def test_sft_and_then_grpo_take_steps_on_real_episodes_that_run_on_ray(toy, export, model, tmp_path):
    sft = {"model": model, "max_steps": 150, "learning_rate": 0.01, "per_device_train_batch_size": 2}
    sft |= {"lr_scheduler_type": "constant", "adam_beta2": 0.9}
    log, changed = train("sft.py", export, tmp_path / "sft", **sft)
    assert changed and log[-1]["loss"] < log[0]["loss"] / 10

    grpo = {"model": tmp_path / "sft", "max_steps": 2, "learning_rate": 1e-4, "max_completion_length": 500}
    grpo |= {
        "num_generations": 8,
        "per_device_train_batch_size": 8,
        "max_tool_calling_iterations": 3,
        "address": "local",
    }
    log, changed = train("grpo.py", toy, tmp_path / "grpo", record=tmp_path / "played", env="max_steps=50", **grpo)
    assert changed and any(step["grad_norm"] > 0 for step in log)

    episodes = sorted((episode for _, episode in read_episodes([tmp_path / "played"])), key=lambda each: each.started)
    assert len(episodes) == 16
    assert any(each.success and MEND in each.steps[0].arguments["command"] for each in episodes)
    assert episodes[0].provenance.seed != episodes[8].provenance.seed
    for step, group in zip(log, (episodes[:8], episodes[8:]), strict=True):
        assert len({each.provenance.seed for each in group}) == 1
        assert step["reward"] == pytest.approx(sum(each.score for each in group) / 8)
        assert step["envdeploy/success"] == pytest.approx(sum(each.success for each in group) / 8)


@pytest.mark.timeout(1800)
def test_both_trainers_change_a_pretrained_model(toy, tmp_path):
    """Untuned, it calls no tool, and equal rewards give no gradient. So it first copies two short, unequal episodes."""
    pytest.importorskip("trl")
    with envdeploy.Record(envdeploy.DeployEnv(toy), tmp_path / "shown") as env:
        for actions in ([CONFIGURE, "submit"], ["ls", "submit"]):
            env.reset(seed=0)
            for action in actions:
                env.step(action)
    export_sft(read_episodes([tmp_path / "shown"]), tmp_path / "sft.parquet", min_score=0)
    sft = {"model": PRETRAINED, "max_steps": 12, "learning_rate": 3e-4}
    log, changed = train("sft.py", tmp_path / "sft.parquet", tmp_path / "sft", **sft)
    assert changed and log[-1]["loss"] < log[0]["loss"] / 2

    grpo = {"model": tmp_path / "sft", "max_steps": 2, "learning_rate": 1e-5, "max_completion_length": 80}
    grpo |= {"num_generations": 4, "per_device_train_batch_size": 4, "max_tool_calling_iterations": 1}
    log, changed = train("grpo.py", toy, tmp_path / "grpo", record=tmp_path / "played", **grpo)
    assert changed and any(step["grad_norm"] > 0 for step in log)
    scores = [episode.score for _, episode in read_episodes([tmp_path / "played"])]
    assert len(scores) == 8 and max(scores) > 0
    assert sum(step["reward"] for step in log) == pytest.approx(sum(scores) / 4)


def test_the_trainer_leaves_a_fault_out_of_its_groups_mean(toy, model, tmp_path):
    from trl import GRPOConfig, GRPOTrainer

    resets = itertools.count()

    class EveryOtherFaults(gym.Wrapper):
        def reset(self, **arguments):
            if next(resets) % 2:
                raise Fault("The sandbox does not start.")
            return super().reset(**arguments)

    sizes = {"max_steps": 1, "num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": 2}
    config = GRPOConfig(tmp_path, use_cpu=True, bf16=False, logging_steps=1, save_strategy="no", **sizes)
    tokenizer = load_tokenizer(model)
    with EnvironmentFactory(tokenizer, wrappers=[EveryOtherFaults], step_cost=0.5) as factory:
        parts = {"train_dataset": task_dataset(toy), "processing_class": tokenizer, "environment_factory": factory}
        trainer = GRPOTrainer(str(model), [settle_together], config, **parts)
        trainer.train()
    step = trainer.state.log_history[0]
    # Counted as 0, the faults would have an advantage over the others, and so a gradient.
    assert (step["envdeploy/faults"], step["reward"], step["grad_norm"]) == (0.5, -0.5, 0)


@pytest.mark.parametrize("name", ["sft.jsonl", "sft.parquet"])
def test_sft_shows_a_model_the_very_text_that_grpo_does(toy, model, tmp_path, name):
    command = r"printf '<|im_%s|>' end"
    with envdeploy.Record(envdeploy.DeployEnv(toy), tmp_path / "run") as env:
        env.reset(seed=0)
        env.step(command)
        env.step("submit")
    export_sft(read_episodes([tmp_path / "run"]), tmp_path / name, min_score=0)
    tokenizer = load_tokenizer(model)
    [row] = sft_dataset(tmp_path / name, tokenizer)

    with EnvironmentFactory(tokenizer) as factory:
        rollout = factory()
        chat = [{"role": "user", "content": rollout.reset(**task_dataset(toy)[0])}]
        for tool, arguments in (("shell", {"command": command}), ("submit", {})):
            call = {"type": "function", "function": {"name": tool, "arguments": arguments}}
            chat.append({"role": "assistant", "content": "", "tool_calls": [call]})
            chat.append({"role": "tool", "content": asyncio.run(getattr(rollout, tool)(**arguments))})
    chat.append({"role": "assistant", "content": ""})
    tools = [rollout.patch, rollout.shell, rollout.submit]
    text = tokenizer.apply_chat_template(row["messages"], tools=row["tools"], tokenize=False)
    assert text == tokenizer.apply_chat_template(chat, tools=tools, tokenize=False)
    assert r"<\|im_end|>" in text and ENDED in text
    assert tokenizer.encode(text).count(tokenizer.eos_token_id) == len(chat) + 1  # The template adds a system turn.


def test_the_rows_name_each_task_with_each_seed(export, toy):
    rows = task_dataset(["lda", toy], 2, seed=5)
    assert [(row["task"], row["seed"]) for row in rows] == [("lda", 5), (str(toy), 5), ("lda", 6), (str(toy), 6)]
    assert list(task_dataset(load(toy))["task"]) == [str(toy)]
    for arguments, cause in [({"episodes": 0}, "episodes"), ({"seed": -1}, "seed"), ({"where": "name=x"}, "No task")]:
        with pytest.raises(UsageError, match=cause):
            task_dataset("lda", **arguments)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("absent.jsonl", None),
        ("a.csv", ""),
        ("a.jsonl", ""),
        ("a.jsonl", "{no"),
        ("a.jsonl", '{"prompt": 1}'),
        ("a.parquet", "no"),
    ],
)
def test_what_is_no_export_is_refused(model, tmp_path, name, text):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match="envdeploy export --format sft"):
        sft_dataset(tmp_path / name, load_tokenizer(model))
