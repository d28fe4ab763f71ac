from envdeploy.rollouts.metrics.summary import EpisodeStats, summarize
from tests.rollouts.made_up import episode, step, submit


def trial(exit_codes, score, **fields):
    plan = {"stages": ["setup"] * len(exit_codes), "levels": ["drafter"]}
    tags = [{"plan": plan, "planned": at, "level": "drafter"} for at in range(len(exit_codes))]
    steps = [step("make", exit_code=code, record=record) for code, record in zip(exit_codes, tags, strict=True)]
    return EpisodeStats.of(episode(*steps, submit(score), **fields))


def test_tasks_weigh_the_same_and_faults_nothing():
    trials = [trial([0] * 8, 0), trial([0, 1], 1), trial([1], 0, task="beta"), trial([0], 1, ending="fault")]
    row = summarize(trials).ablation["setup"]
    assert (row.commands, row.completed["drafter"].value, row.verifier.value) == (11, 0.375, 0.25)
    assert (row.both, row.commands_only, row.verifier_only, row.neither) == (0, 1, 1, 1)
    assert row.disagreement == "67% (2 of 3)"


def test_a_task_without_milestones_has_commands_but_nothing_to_disagree_with():
    row = summarize([trial([0], 0, stages={})]).ablation["all"]
    assert (row.completed["drafter"].value, row.verifier, row.disagreement) == (1, None, "-")


def test_another_agents_plan_is_not_mistaken_for_one():
    assert summarize([EpisodeStats.of(episode(step("ls", record={"plan": "Look around."})))]).ablation == {}
