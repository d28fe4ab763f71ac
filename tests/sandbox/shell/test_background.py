"""The threads that serve all of a process's sandboxes outlast a mishap with one of them."""

import os
import threading

import pytest

from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.shell.quota import Quota
from tests.conftest import require_backend
from tests.waiting import wait_until

on_docker = pytest.mark.parametrize("backend", ["docker"])


@pytest.fixture
def engine(backend):
    return get_backend(require_backend(backend)).engine


def exists(engine, container):
    with engine.api() as api:
        return api.containers(all=True, filters={"name": container})


@on_docker
def test_containers_are_removed_after_a_chore_has_failed(engine, start, caplog):
    with start() as shell:
        shell.out(":")
        container = shell.sandbox._container
        assert exists(engine, container)
        engine.later(lambda: 1 / 0)
    wait_until(lambda: not exists(engine, container))
    assert "ZeroDivisionError" in caplog.text


@on_docker
def test_calls_to_the_engine_do_not_walk_variables_that_another_thread_may_change(engine, monkeypatch):
    walk, caller = type(os.environ).__iter__, threading.current_thread()

    def with_one_that_vanishes(variables):
        yield from walk(variables)
        if threading.current_thread() is caller:
            yield "JUST_UNSET"

    with monkeypatch.context() as patch:
        patch.setattr(type(os.environ), "__iter__", with_one_that_vanishes)
        for slow in (False, True):
            with engine.api(slow=slow) as api:
                assert api.ping()


def test_disk_limits_hold_after_a_sandbox_could_not_be_stopped(caplog):
    stopped = threading.Event()
    broken, sound = (Quota(1, lambda: (0, 1 << 30), stop) for stop in (lambda: 1 / 0, stopped.set))
    try:
        broken.watch()
        wait_until(lambda: "ZeroDivisionError" in caplog.text)
        sound.watch()
        assert stopped.wait(30)
    finally:
        broken.rest()
        sound.rest()
