"""The author's env: an ordinary episode, in which `submit` is answered with a review."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from envdeploy.authoring.deployed import Kept
from envdeploy.env import DeployEnv
from envdeploy.episode import Submit
from envdeploy.episode.episode import Effect, LiveEpisode
from envdeploy.episode.history import Info, Observation
from envdeploy.errors import Fault, TaskError
from envdeploy.factory.assignment import DRAFT, TRY_TASK, supplies
from envdeploy.factory.draft import read_draft, stored_draft
from envdeploy.factory.review import Review, review
from envdeploy.sandbox.control.output import Output
from envdeploy.sandbox.shell.files import set_executable, write_file
from envdeploy.sandbox.shell.session import Completed

_LISTING = "find . -name __pycache__ -prune -o ! -type d -printf '%s %P\\0'"


class AuthorEnv(DeployEnv):
    """Its task is an assignment. It ends when a draft is certified, or the author gives up or has no attempt left."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{"output_tokens": 6000, **options})
        self.reviews: list[Review] = []
        self._kept: Kept = {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        started = super().reset(seed=seed, options=options)
        self.reviews = []
        session = self._current().session
        draft = {f"{DRAFT}/{name}": text.encode() for name, text in stored_draft(self.task).items()}
        for path, content in (supplies(self.task) | draft).items():
            write_file(session, path, content)
        set_executable(session, TRY_TASK, True)
        session.execute(
            f"mkdir -p {DRAFT}/verifier {DRAFT}/alternatives", cwd="/", variables=self._variables, timeout=60, keep=1
        )
        return started

    def close(self) -> None:
        self._kept.clear()
        super().close()

    def _act(self, episode: LiveEpisode, action: str) -> tuple[Effect, bool]:
        effect, submitted = super()._act(episode, action)
        if not (isinstance(effect.action, Submit) and effect.action.claims_success):
            return effect, submitted
        started = time.monotonic()
        self.reviews.append(found := self._review(episode))
        if found.fault:
            raise Fault(found.fault)
        left = self.task.metadata["attempts"] - len(self.reviews)
        if found.problems:
            lines = ["Not certified:", *found.problems, f"Attempts left: {left}."]
        else:
            lines = ["Certified.", *["A plain install passes it, so it teaches little."] * found.plain_install]
        answer = Output("".join(f"{line}\n" for line in lines).encode(errors="replace"))
        done = Completed(int(bool(found.problems)), answer, waited=time.monotonic() - started)
        return replace(effect, completed=done), not (found.problems and left)

    @property
    def _variables(self) -> Mapping[str, str]:
        return self._current().setup.state.for_programs()

    def _review(self, episode: LiveEpisode) -> Review:
        listing = episode.session.execute(_LISTING, cwd=DRAFT, variables=self._variables, timeout=60, keep=1 << 16)
        try:
            draft = read_draft(self, listing.stdout.text())
        except TaskError as error:
            return Review({}, problems=[str(error)])
        return review(self.task, draft, episode.setup.backend.name, self._kept)
