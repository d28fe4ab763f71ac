"""The package cache: a sandbox's only way out, shared by every episode on a node."""

from envdeploy.packages.clients import ADDRESS, ClientSettings, client_settings, named_servers
from envdeploy.packages.dates import require_dates
from envdeploy.packages.lease import Lease, Report
from envdeploy.packages.stand_ins import debian_stand_ins
from envdeploy.packages.upkeep import Traffic, Usage, clean, diagnose, traffic, usage

__all__ = [
    "ADDRESS",
    "ClientSettings",
    "Lease",
    "Report",
    "Traffic",
    "Usage",
    "clean",
    "client_settings",
    "debian_stand_ins",
    "diagnose",
    "named_servers",
    "require_dates",
    "traffic",
    "usage",
]
