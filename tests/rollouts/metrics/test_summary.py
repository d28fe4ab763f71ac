import itertools

import pytest

from envdeploy.rollouts.metrics.summary import EpisodeStats, Rate, score_curve, summarize
from envdeploy.rollouts.storage.episodes import Usage
from tests.rollouts.made_up import episode, step, submit


def summary_of(*episodes):
    return summarize([EpisodeStats.of(item) for item in episodes])


@pytest.mark.parametrize(
    ("wins", "n", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718), (3, 3, 0.4385, 1)],
)
def test_intervals_are_wilsons(wins, n, low, high):
    rate = Rate.of([1] * wins + [0] * (n - wins))
    assert (rate.low, rate.high) == pytest.approx((low, high), abs=1e-4)


def test_each_task_weighs_the_same():
    summary = summary_of(*(episode(submit(1)) for _ in range(9)), episode(submit(0.5), task="beta"))
    assert (summary.episodes, summary.success_rate, summary.mean_score) == (10, 0.5, 0.75)
    assert summary.success_interval == pytest.approx((0.0945, 0.9055), abs=1e-4)
    assert summary.tasks["alpha"].success.n == 9


def test_faulted_and_unfinished_episodes_are_in_no_average():
    summary = summary_of(
        episode(submit(1), seconds=2),
        episode(step("a"), step("b"), ending="fault", fault="the engine died", seconds=100, false_claim=True),
        episode(step("a"), ending="unfinished", seconds=100),
        episode(task="beta", ending="fault", fault="the engine died"),
    )
    assert (summary.episodes, summary.faults, summary.unfinished, summary.false_claims) == (1, 2, 1, 0)
    assert (summary.success_rate, summary.mean_score, summary.mean_steps, summary.mean_seconds) == (1, 1, 1, 2)
    assert summary.fault_reasons == {"the engine died": 2}
    assert summary.tasks["beta"].success is None


def test_nothing_scored_gives_no_rate_rather_than_zero():
    summary = summary_of(episode(ending="fault", fault="x"))
    assert (summary.success_rate, summary.mean_score, summary.pass_at_k) == (None, None, {})


def test_pass_at_k_equals_the_count_over_all_subsets():
    results = {"alpha": [1, 0, 0, 0, 1, 0], "beta": [0, 0, 0, 1, 0]}
    summary = summary_of(*(episode(submit(won), task=task) for task, wins in results.items() for won in wins))
    assert list(summary.pass_at_k) == [1, 2, 4, 5]
    for k, estimate in summary.pass_at_k.items():
        draws = [[any(draw) for draw in itertools.combinations(wins, k)] for wins in results.values()]
        assert estimate == pytest.approx(sum(sum(task) / len(task) for task in draws) / 2)


def test_a_stage_counts_only_the_tasks_that_have_it_and_only_when_whole():
    summary = summary_of(
        episode(submit(), stages={"setup": 1, "training": 0.5}, metadata={"domain": "nlp", "type": "ai"}),
        episode(submit(1), task="beta", stages={"setup": 1}, metadata={"domain": "sys"}),
    )
    assert {stage: (rate.value, rate.n) for stage, rate in summary.stages.items()} == {
        "setup": (1, 2),
        "training": (0, 1),
    }
    assert {name: rate.value for name, rate in summary.domains.items()} == {"ai": 0, "sys": 1}


def test_tokens_and_cache_misses_are_totals_without_inherited_steps():
    usage = Usage(prompt_tokens=10, completion_tokens=3, cost_usd=0.25)
    summary = summary_of(
        episode(step("a", usage=usage, cache_misses=("six",), output_tokens=4), step("b", usage=usage), submit()),
        episode(
            step("a", cache_misses=("six",), output_tokens=4, inherited=True), step("c", cache_misses=("six", "tqdm"))
        ),
    )
    assert summary.tokens == {"prompt": 20, "completion": 6, "cached": 0, "output": 4}
    assert (summary.cost_usd, summary.cache_misses, summary.missed) == (0.5, 3, {"six": 2, "tqdm": 1})


def test_the_score_curve_keeps_an_ended_episodes_score():
    digests = [
        EpisodeStats.of(episode(submit(1))),
        EpisodeStats.of(episode(step("a", 0.5), step("b", -0.5), submit(0.25))),
    ]
    assert score_curve(digests) == pytest.approx([0, 0.75, 0.5, 0.625])
