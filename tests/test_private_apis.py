"""Each fails when a library changes what envdeploy/private_apis.py relies on."""

import inspect
import io
import socket
import types

import docker
import pytest
from ray._private import ray_constants, services, worker
from ray._private.node import Node
from ray._private.parameter import RayParams
from tiktoken.load import read_file_cached
from tiktoken_ext import openai_public

from envdeploy import private_apis


@pytest.mark.parametrize("encoding", openai_public.ENCODING_CONSTRUCTORS)
def test_tiktoken_reads_the_files_that_we_look_for(encoding, monkeypatch):
    asked = {}

    def note(*urls, **options):
        asked.update(options, urls=[*urls, *(value for value in options.values() if value.startswith("https:"))])
        raise FileNotFoundError

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", note)
    monkeypatch.setattr(openai_public, "data_gym_to_mergeable_bpe_ranks", note)
    with pytest.raises(FileNotFoundError):
        openai_public.ENCODING_CONSTRUCTORS[encoding]()
    assert asked["urls"] == private_apis.vocabulary_urls(encoding)
    assert encoding != "o200k_base" or asked["expected_hash"] == private_apis.O200K_SHA256


def test_tiktoken_caches_them_where_we_look(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("tiktoken.load.read_file", lambda url: b"words")
    read_file_cached("any name")
    assert private_apis.tiktoken_cache_file("any name").read_text() == "words"


def test_ray_stays_on_loopback_when_told(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    before = ray_constants.ENABLE_RAY_CLUSTER
    with private_apis.ray_on_loopback():
        assert services.resolve_ip_for_localhost("127.0.0.1") == "127.0.0.1"
    assert before == ray_constants.ENABLE_RAY_CLUSTER


def test_rays_logs_go_to_stderr(capsys):
    private_apis.send_ray_logs_to_stderr()
    worker.print_worker_logs({"lines": ["hello"], "pid": 1, "ip": "here", "localhost": "here"}, stdout := io.StringIO())
    assert "hello" in capsys.readouterr().err and not stdout.getvalue()
    assert "print_worker_logs(" in inspect.getsource(worker.print_to_stdstream)


def test_a_ray_node_takes_our_arguments():
    """tests/distributed starts real ones."""
    wanted = {"gcs_address", "include_dashboard", "num_cpus", "num_gpus", "object_store_memory", "resources", "labels"}
    assert wanted <= inspect.signature(RayParams).parameters.keys()
    assert "head" in inspect.signature(Node).parameters and hasattr(Node, "node_id")


def test_dockers_socket_is_closed_with_its_response():
    response = io.BytesIO()
    response.raise_for_status = lambda: None
    raw = types.SimpleNamespace()
    response.raw = types.SimpleNamespace(_fp=types.SimpleNamespace(fp=types.SimpleNamespace(raw=raw)))
    with docker.APIClient("unix:///nowhere", version="1.41") as client:
        attached = client._get_raw_response_socket(response)
    with private_apis.closing_docker_socket(attached):
        assert not response.closed
    assert response.closed
