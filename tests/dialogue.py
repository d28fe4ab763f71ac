"""One play of the toy task that needs `interactive`, for every route to an episode. It scores 1."""

from envdeploy.episode import render

OPTIONS = {"interactive": True, "command_timeout": 0.3, "max_steps": 1000}
FLAGS = ("--interactive", "--command-timeout=0.3", "--max-steps=1000")
ASKING, RUNNING = "The command is waiting for input", "The command is still running"
SAVES = """python3 -Sc 'try: input()\nexcept KeyboardInterrupt: open("add.sh", "w").write("echo $(($1 + $2))")'"""


def dialogue():
    """Yields actions, and is sent the text that the policy sees of each."""
    assert ASKING in (yield from _awaited("read -p 'Mode? ' mode && echo $mode >mode.txt"))
    assert "[exit code 0" in (yield from _awaited("fast"))
    assert ASKING in (yield from _awaited("cat >data.txt"))
    for line in ("-1", "Enter", "3"):
        assert ASKING in (yield from _awaited(line))
    assert "[exit code 0" in (yield from _awaited("C-d"))
    assert RUNNING in (yield "sleep 900")
    assert RUNNING in (yield "")
    assert "[exit code 130" in (yield "C-c")
    assert ASKING in (yield from _awaited(SAVES))
    assert "[exit code 130" in (yield "C-c")


def _awaited(action):
    seen = yield action
    while RUNNING in seen:
        seen = yield "wait"
    return seen


class Agent:
    def __init__(self):
        self.actions, self.began = dialogue(), False

    def reset(self, info):
        pass

    def act(self, observation):
        return self.answer(render(observation))

    def answer(self, seen):
        seen, self.began = seen if self.began else None, True
        try:
            return self.actions.send(seen)
        except StopIteration:
            return "submit"


def play(step):
    """`step` takes an action, and returns what the policy sees."""
    agent, seen = Agent(), ""
    while (action := agent.answer(seen)) != "submit":
        seen = step(action)
    step(action)


async def play_async(step):
    agent, seen = Agent(), ""
    while (action := agent.answer(seen)) != "submit":
        seen = await step(action)
    await step(action)
