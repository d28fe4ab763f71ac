"""Many episodes at once, on Ray. Importing this does not import Ray."""

from envdeploy.distributed.cluster.connection import connect
from envdeploy.distributed.jobs import Job, Outcome, on_every_node, run_jobs
from envdeploy.distributed.vector.env import RayVectorEnv, make_vec
from envdeploy.distributed.workers.resources import check_fit, fits_now

__all__ = [
    "Job",
    "Outcome",
    "RayVectorEnv",
    "check_fit",
    "connect",
    "fits_now",
    "make_vec",
    "on_every_node",
    "run_jobs",
]
