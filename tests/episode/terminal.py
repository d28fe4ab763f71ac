"""An episode used as a shell, where no step may end it or fault."""

import gymnasium as gym

REMEMBER = "cd /tmp; export KEPT=41; local_too=1"


class Terminal:
    def __init__(self, task, backend, seconds, **options):
        options |= {"reward": "final", "max_steps": 1000, "command_timeout": seconds}
        self.env = gym.make("envdeploy/Deploy-v0", task=task, backend=backend, **options)

    def reset(self):
        self.env.reset(seed=0)
        return self

    def __call__(self, *commands):
        """The last command's observation, with `timed_out`."""
        for command in commands:
            seen, _, terminated, truncated, info = self.env.step(command)
            assert (terminated, truncated, info["fault"]) == (False, False, "")
            assert seen in self.env.observation_space
        return seen | {"timed_out": info["timed_out"]}

    def within(self, seconds, command):
        """Only a command that is meant to pass its limit gets a short one."""
        episode = self.env.unwrapped._episode
        usual = episode.settings
        episode.settings = usual.model_copy(update={"command_timeout": seconds})
        try:
            return self(command)
        finally:
            episode.settings = usual

    def result(self, *commands):
        seen = self(*commands)
        return seen["stdout"], seen["stderr"], seen["exit_code"]
