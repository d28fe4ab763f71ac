"""The verifier for exported tasks."""

import json

from harbor.models.verifier.result import VerifierResult
from harbor.verifier.base import BaseVerifier

from envdeploy.adapters.harbor.provider import NativeEnvironment
from envdeploy.errors import UsageError


class ForkVerifier(BaseVerifier):  # type: ignore[misc]
    """Scores an exported task as its original is scored, so that no hidden file enters the agent's sandbox."""

    async def verify(self) -> VerifierResult:
        environment = self.environment
        if not isinstance(environment, NativeEnvironment):
            raise UsageError("ForkVerifier needs --env envdeploy.adapters.harbor:NativeEnvironment.")
        if environment.original is None:
            raise UsageError(f"{self.task.name} is not an export of envdeploy's. Leave out --verifier for it.")
        verdict = await environment.episode.score()
        milestones = {each.name: {"passed": each.passed, "reason": each.reason} for each in verdict.results}
        report = json.dumps({"seed": environment.seed, "milestones": milestones}, indent=2)
        self.trial_paths.verifier_dir.mkdir(parents=True, exist_ok=True)
        self.trial_paths.test_stdout_path.write_text(f"{report}\n")
        self.trial_paths.reward_text_path.write_text(f"{verdict.score}\n")
        return VerifierResult(rewards={"reward": verdict.score})
