import pytest

from envdeploy.rollouts.storage.store import read_episodes
from tests import toy_task

SESSION = """\
if true
then echo fast > mode.txt
fi
fi
cat > data.txt <<END
1

3
END
:check
--- a/add.sh
+++ b/add.sh
@@ -7,3 +7,9 @@
-echo $(($1 - $2))
+echo $(($1 + $2))
.
submit
"""


@pytest.fixture
def task(tmp_path):
    return toy_task.write_toy(tmp_path / "toy")


def test_a_session_becomes_a_solution_that_the_oracle_can_play(cli, task):
    ran = cli("play", task, "--save-solution", typed=SESSION)
    assert ran.status == 0
    assert toy_task.FILES["instruction.md"] in ran.out and "+configured" in ran.out
    assert ran.out.index("Score 0.50") < ran.out.index("Score 1.00")
    assert (task / "solution.sh.1.old").read_text() == toy_task.FILES["solution.sh"]
    assert cli("run", task, "--agent", "oracle", "--json").json["mean_score"] == 1


def test_a_command_that_timed_out_is_left_out(cli, task):
    ran = cli("play", task, "--save-solution", "--command-timeout", "0.1", typed="sleep 100\n")
    assert "exit 124" in ran.out and (task / "solution.draft.sh").read_text() == "# left out: sleep 100\n"


def test_answers_to_a_prompt_are_saved_with_their_command(cli, task):
    typed = f"read mode; echo $mode >mode.txt\nfast\n{toy_task.DOWNLOAD}; {toy_task.MEND}\ncat\nC-c\nsubmit\n"
    ran = cli("play", task, "--save-solution", "--interactive", typed=typed)
    assert ran.status == 0 and "waiting for input" in ran.out
    assert "# left out: cat" in (task / "solution.sh").read_text()
    assert cli("run", task, "--agent", "oracle", "--interactive", "--json").json["mean_score"] == 1


def test_a_failed_session_is_kept_as_a_draft_only(cli, task):
    ran = cli("play", task, "--save-solution", typed="echo fast > mode.txt\n")
    assert ran.status == 1
    assert (task / "solution.sh").read_text() == toy_task.FILES["solution.sh"]
    assert (task / "solution.draft.sh").read_text() == "echo fast > mode.txt\n"


def test_exit_ends_the_episode_without_a_claim(cli, toy, tmp_path):
    ran = cli("play", toy, "--out", tmp_path, typed="echo '[bold]x[/]'\nexit\necho never\n")
    ((_, episode),) = read_episodes([tmp_path])
    assert (ran.status, len(episode.steps), episode.ending, episode.false_claim) == (0, 2, "submitted", False)
    assert "[bold]x[/]" in ran.out
