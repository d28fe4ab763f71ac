"""The package cache: a sandbox's only way out, shared by every episode on a node."""

from envdeploy.packages.client.dates import require_dates
from envdeploy.packages.client.lease import Lease, Report
from envdeploy.packages.client.upkeep import clean, diagnose, traffic, usage
from envdeploy.packages.registries.stand_ins import debian_stand_ins
from envdeploy.packages.settings import ADDRESS, ClientSettings, client_settings, named_servers

__all__ = [
    "ADDRESS",
    "ClientSettings",
    "Lease",
    "Report",
    "clean",
    "client_settings",
    "debian_stand_ins",
    "diagnose",
    "named_servers",
    "require_dates",
    "traffic",
    "usage",
]
