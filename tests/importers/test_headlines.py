from envdeploy.rollouts.metrics.summary import EpisodeStats, summarize
from envdeploy.rollouts.storage.episodes import MilestoneResult
from tests.rollouts.made_up import episode


def figures(*episodes):
    return {each.metric: each.text for each in summarize([EpisodeStats.of(one) for one in episodes]).headlines}


def goal(name, passed, **metrics):
    return MilestoneResult(name=name, stage="evaluation", passed=passed, metrics=metrics)


def test_each_task_counts_once_and_faults_not_at_all():
    def deploy(task, kind, passed, **fields):
        metadata = {"benchmark": "deploybench", "type": kind}
        return episode(task=task, metadata=metadata, milestones=[goal("verified", passed)], **fields)

    runs = [deploy("a", "ai", passed) for passed in (True, False, False, False)]
    assert figures(*runs, deploy("b", "sys", True), deploy("b", "sys", False, ending="fault"), episode()) == {
        "pass rate": "62.5% (1.25 of 2)",
        "pass rate, ai": "25.0% (0.25 of 1)",
        "pass rate, sys": "100.0% (1 of 1)",
    }


def test_core_bench_has_levels_and_kinds_of_question_apart():
    def capsule(level, *goals):
        metadata = {"benchmark": "core-bench", "level": level, "written_questions": 3, "figure_questions": 1}
        return episode(task=level, metadata=metadata, milestones=goals)

    easy = capsule("easy", goal("written-answers", True, correct=3), goal("figure-answers", True, correct=1))
    hard = capsule("hard", goal("written-answers", False, correct=2), goal("figure-answers", False))
    assert figures(hard, easy) == {
        "easy: tasks": "100.0% (1 of 1)",
        "easy: written questions": "100.0% (3 of 3)",
        "easy: figure questions": "100.0% (1 of 1)",
        "hard: tasks": "0.0% (0 of 1)",
        "hard: written questions": "66.7% (2 of 3)",
        "hard: figure questions": "0.0% (0 of 1)",
    }


def test_a_repository_without_its_bundle_has_no_figures():
    assert figures(episode(metadata={"benchmark": "researchenvbench", "imports": 20})) == {}
