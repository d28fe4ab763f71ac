"""Finding and removing the containers and images of dead processes."""

import contextlib
import socket
import time
from pathlib import Path

import docker
import docker.errors

from envdeploy.sandbox.archives import digest
from envdeploy.sandbox.owner import is_alive

LABEL = "envdeploy.owner"
LIVE = "envdeploy-live"
CACHED = "envdeploy-cache"


def owner_name(folder: Path) -> str:
    """What marks an owner's containers and tags. Other machines and scratch folders may share the engine."""
    return f"{digest(socket.gethostname(), str(folder.parent.resolve()))[:10]}-{folder.name}"


def sweep(api: docker.APIClient, scratch: Path) -> list[str]:
    def is_dead(name: str) -> bool:
        folder = scratch / "owners" / "".join(name.split("-")[1:2])
        return name.startswith(owner_name(folder)) and "-" in name and not is_alive(folder)

    removed = []
    dead = [each["Id"] for each in api.containers(all=True, filters={"label": LABEL}) if is_dead(each["Labels"][LABEL])]
    for container in dead * 2:  # Podman keeps a container for as long as another shares its network.
        if (line := f"container {container[:12]}") not in removed:
            with contextlib.suppress(docker.errors.APIError):
                api.remove_container(container, force=True, v=True)
                removed.append(line)
    return removed + remove_tags(api, [tag for tag in tags(api, LIVE) if is_dead(tag.partition(":")[2])])


def tags(api: docker.APIClient, repository: str) -> list[str]:
    # Podman puts a registry before each name.
    every = [tag.rpartition("/")[2] for image in api.images(name=repository) for tag in image.get("RepoTags") or ()]
    return [tag for tag in every if tag.startswith(f"{repository}:")]


def remove_tags(api: docker.APIClient, names: list[str]) -> list[str]:
    removed = []
    for name in names:
        with contextlib.suppress(docker.errors.APIError):
            api.remove_image(name)
            removed.append(f"image {name}")
    return removed


def after_death(folder: str) -> None:
    """The janitor's work. The engine may still be finishing what the owner had asked for, so it looks again."""
    api = docker.from_env().api
    for pause in (0, 1, 2):
        time.sleep(pause)
        sweep(api, Path(folder).parent.parent)
    with contextlib.suppress(OSError):
        Path(folder).rmdir()
