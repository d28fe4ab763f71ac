"""Ways for the tests to see workers and sandboxes from outside."""

import os
import secrets

import psutil

PLAIN = 'format = 1\nnetwork = "none"\n{}\n[[milestones]]\nname = "done"\nstage = "setup"\nrun = "test -e done"\n'


def limited(**limits):
    """The text of a task.toml with these limits."""
    return PLAIN.format("[limits]\n" + "".join(f"{name} = {value}\n" for name, value in limits.items()))


def inside(envs, function):
    """What a function gives in the worker of each env."""
    envs.set_attr("probe", function)
    return envs.call("probe")


def pids(envs):
    return inside(envs, os.getpid)


def seeds(envs):
    return [each["seed"] for each in envs.call("provenance")]


def long_sleep():
    """A command that no other process on this machine runs."""
    return f"sleep 600.{secrets.randbelow(10**9)}"


def running(command):
    psutil.process_iter.cache_clear()  # It refuses to signal a process whose id it remembers from an earlier one.
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == command.split()]


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def held():
    """The resources that this cluster holds for episodes, one dictionary each."""
    import ray

    return [group["bundles"][0] for group in ray.util.placement_group_table().values() if group["state"] != "REMOVED"]


def demand():
    """The same for those that wait, from the state that Ray's autoscaler reads."""
    import ray
    from ray.autoscaler.v2.sdk import get_cluster_status

    groups = get_cluster_status(ray.get_runtime_context().gcs_address).resource_demands.placement_group_demand
    return [each.bundle for group in groups for each in group.bundles_by_count]
