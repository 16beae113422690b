"""Wait for a busy server, whichever library makes the request."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import tenacity

logger = logging.getLogger("residue")

BUSY = (429, 502, 503, 504)
TRIES, MOST_SECONDS = 5, 900

Answer = TypeVar("Answer")


def patiently(request: Callable[[], Answer]) -> Answer:
    """A server that cannot be reached, or that refuses for good, is not asked again."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: _busy_headers(error) is not None),
        wait=_seconds_asked_for,
        stop=tenacity.stop_after_attempt(TRIES) | tenacity.stop_before_delay(MOST_SECONDS),
        before_sleep=lambda state: logger.warning(
            "the server is busy: trying again in %d s", state.upcoming_sleep
        ),
        reraise=True,
    )(request)


def advice(error: BaseException, otherwise: str) -> str:
    return otherwise if _busy_headers(error) is None else "The server is busy: try again later."


def _busy_headers(error: BaseException | None) -> Any:
    """Those of the busy answer behind this error, in however many others it is wrapped."""
    if error is None:
        return None
    answer: Any = getattr(error, "response", error)  # urllib's error is the answer itself.
    if getattr(answer, "status_code", getattr(answer, "status", None)) in BUSY:
        return answer.headers
    return _busy_headers(error.__cause__ or error.__context__)


def _seconds_asked_for(state: Any) -> int:
    from huggingface_hub.utils import parse_ratelimit_headers

    headers = _busy_headers(state.outcome.exception())
    if (seconds := headers.get("Retry-After", "")).isdecimal():
        return int(seconds) + 1  # The server may have rounded down.
    if (limit := parse_ratelimit_headers(headers)) and not limit.remaining:
        return limit.reset_in_seconds + 1
    return 2**state.attempt_number
