"""Asking a web service again, for as long as it says to wait."""

import time
from collections.abc import Callable

import httpx
import tenacity

from envdeploy.errors import EnvDeployError


class Unavailable(EnvDeployError):
    """A service is down, or kept limiting its rate."""


def retrying(
    ask: Callable[[], httpx.Response],
    *,
    tries: int = 5,
    longest_wait: float,
    waiting: Callable[[float], None] = lambda seconds: None,
) -> httpx.Response:
    """The first answer that is neither a rate limit nor a server's error."""

    def pause(state: tenacity.RetryCallState) -> float:
        assert state.outcome
        growth = 2.0 ** (state.attempt_number - 1)
        return growth if state.outcome.failed else max(growth, _asked_to_wait(state.outcome.result(), growth) or 0)

    def give_up(state: tenacity.RetryCallState) -> httpx.Response:
        assert state.outcome
        error, seconds = state.outcome.exception(), state.upcoming_sleep
        problem = (str(error) or type(error).__name__) if error else f"status {state.outcome.result().status_code}"
        ending = f"and it asks to wait {seconds:.0f} s" if seconds > longest_wait else f"{tries} times"
        raise Unavailable(f"{problem}, {ending}")

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(httpx.RequestError) | tenacity.retry_if_result(_is_busy),
        wait=pause,
        stop=lambda state: state.attempt_number >= tries or state.upcoming_sleep > longest_wait,
        before_sleep=lambda state: waiting(state.upcoming_sleep),
        sleep=time.sleep,
        retry_error_callback=give_up,
    )(ask)


def _is_busy(response: httpx.Response) -> bool:
    return response.is_server_error or response.status_code == 429 or _asked_to_wait(response, 1) is not None


def _asked_to_wait(response: httpx.Response, growth: float) -> float | None:
    """GitHub also says 403 for a rate limit, and has three ways to tell it from a refusal."""
    headers = response.headers
    if response.status_code not in (403, 429, 503):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return int(headers["x-ratelimit-reset"]) - time.time() + 1
    return 60 * growth if "rate limit" in response.text.lower() else None
