"""The host's settings that only the cache needs."""

import contextlib
import hashlib
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import yaml

from envdeploy import upstreams
from envdeploy.errors import SetupError, UsageError
from envdeploy.inputs import MAX_SETTINGS_MB, parse_yaml, read_bytes

DEFAULT_CHANNEL = "conda-forge"
_CONDA_FILES = (".condarc", "condarc")
_SETTING = re.compile(
    rb"(?i)ENVDEPLOY_(OFFLINE|CACHE_GB|HF_TOKEN)|(PIP|UV)_.*(INDEX|LINKS|CONFIG|CERT|PROXY).*|(CONDA|MAMBA)(RC|_CHANNEL.*)"
    rb"|HF_ENDPOINT|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE|NETRC|APT_CONFIG"
    rb"|NPM_CONFIG_(REGISTRY|USERCONFIG)|ENVDEPLOY_CRAN|R_PROFILE_USER"
)


@dataclass(frozen=True)
class CondaChannels:
    """The address of each channel that may be used, and conda's proxies by scheme."""

    channels: dict[str, str]
    proxies: dict[str, str]


def fingerprint() -> str:
    """A hash of the variables that decide where packages come from."""
    chosen = sorted((name, os.environb[name]) for name in list(os.environb) if _SETTING.fullmatch(name))
    return hashlib.sha256(repr(chosen).encode()).hexdigest()


def size_cap() -> int:
    """The most bytes that the cache keeps."""
    text = os.environ.get("ENVDEPLOY_CACHE_GB") or "50"
    try:
        if (cap := int(float(text) * 1e9)) > 0:
            return cap
    except (ValueError, OverflowError):
        pass
    raise UsageError(f"ENVDEPLOY_CACHE_GB must be a positive number of gigabytes, not {text!r}.")


def python_find_links() -> tuple[str, ...]:
    """The folders and pages of files that pip looks at besides its indexes, as URLs."""
    places = upstreams.pip_setting("find-links").split()
    return tuple(place if "://" in place else Path(place).expanduser().absolute().as_uri() for place in places)


def python_proxy() -> str:
    return upstreams.pip_setting("proxy")


def apt_proxy(uri: str) -> str:
    """The proxy that the host's apt would use for an archive."""
    url = urlsplit(uri)
    names = [f"Acquire::{scheme}::Proxy{end}" for end in (f"::{url.hostname}", "") for scheme in (url.scheme, "http")]
    try:
        settings = subprocess.run(["apt-config", "dump"], capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    for name in names:
        if match := re.search(rf'(?im)^{re.escape(name)} "(.+)";$', settings):
            return match[1] if match[1].startswith("http") else ""
    return ""


def with_apt_login(uri: str) -> str:
    """`uri` with the login that the host's apt has for it."""
    for file in [Path("/etc/apt/auth.conf"), *sorted(Path("/etc/apt/auth.conf.d").glob("*.conf"))]:
        with contextlib.suppress(OSError, ValueError):
            for machine, *login in re.findall(r"machine\s+(\S+)\s+login\s+(\S+)\s+password\s+(\S+)", file.read_text()):
                prefix = machine if "://" in machine else f"https://{machine}"
                if f"{uri}/".startswith(prefix.rstrip("/") + "/"):
                    return uri.replace("://", f"://{':'.join(quote(part, safe='') for part in login)}@", 1)
    return uri


def hub_endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def hub_token() -> str:
    """Neither HF_TOKEN nor a saved login counts: they would open private repositories without the user's asking."""
    return os.environ.get("ENVDEPLOY_HF_TOKEN", "").strip()


def npm_registry() -> tuple[str, str]:
    """The registry that the user has set for npm, and its token."""
    variables = {name.lower(): value for name, value in os.environ.items()}
    text = _read(variables.get("npm_config_userconfig") or "~/.npmrc")
    pairs = re.findall(r"""(?m)^[ \t]*([^#;\s=]+)[ \t]*=[ \t]*["']?([^\s"']+)""", text)
    settings = {name: os.path.expandvars(value) for name, value in pairs}
    address = (variables.get("npm_config_registry") or settings.get("registry", "")).rstrip("/")
    place = upstreams.without_credentials(address).partition(":")[2] + "/"
    tokens = sorted(name for name in settings if name.endswith("/:_authToken") and place.startswith(name[:-11]))
    return address, settings[tokens[-1]] if tokens else ""


def cran_mirror() -> str:
    """The mirror that the user has set for this purpose, or else for R."""
    text = re.sub(r"(?m)^\s*#.*", "", _read(os.environ.get("R_PROFILE_USER") or "~/.Rprofile"))
    named = re.findall(r"""(?:CRAN["'\]]*|repos)\s*(?:=|<-)\s*["'](https?://[^"']+)""", text)
    return str(os.environ.get("ENVDEPLOY_CRAN") or (named[-1] if named else "")).rstrip("/")


def _read(file: str) -> str:
    try:
        return Path(os.path.expanduser(file)).read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def conda_settings() -> dict[str, Any]:
    """What the user's conda and mamba files and variables say, the later over the earlier."""
    files = [f"{folder}/{name}" for folder in ("/etc/conda", "~/.config/conda", "~/.conda") for name in _CONDA_FILES]
    files += ["~/.condarc", "~/.mambarc", os.environ.get("CONDARC", ""), os.environ.get("MAMBARC", "")]
    settings: dict[str, Any] = {}
    for file in filter(os.path.isfile, map(os.path.expanduser, files)):
        try:
            found = parse_yaml(read_bytes(Path(file), MAX_SETTINGS_MB))
        except (ValueError, yaml.YAMLError) as error:
            # YAML's own message quotes the line, which may hold a token.
            raise SetupError(f"Cannot read conda's settings in {file} ({type(error).__name__}).") from error
        settings |= found if isinstance(found, dict) else {}
    for prefix in ("CONDA", "MAMBA"):
        if alias := os.environ.get(f"{prefix}_CHANNEL_ALIAS"):
            settings["channel_alias"] = alias
        if channels := os.environ.get(f"{prefix}_CHANNELS"):
            settings["channels"] = channels.split(",")
    return settings


def conda() -> CondaChannels:
    """conda-forge and the channels that the user lists, at the user's mirrors or else at conda's default address."""
    settings = conda_settings()
    alias = os.path.expandvars(str(settings.get("channel_alias") or _default_alias())).rstrip("/")
    custom, mirrored = settings.get("custom_channels") or {}, settings.get("mirrored_channels") or {}
    channels: dict[str, str] = {}
    for listed in [*(settings.get("channels") or ()), *custom, *mirrored, DEFAULT_CHANNEL]:
        name = os.path.expandvars(str(listed)).strip().rstrip("/")
        if name.startswith(("http://", "https://")):
            channels.setdefault(name.rpartition("/")[2], name)
        elif mirrored.get(name):
            channels.setdefault(name, str(mirrored[name][0]).rstrip("/"))
        elif re.fullmatch(r"\w[\w./-]*", name) and name not in ("defaults", "nodefaults"):
            channels.setdefault(name, f"{str(custom.get(name, alias)).rstrip('/')}/{name}")
    return CondaChannels(channels, settings.get("proxy_servers") or {})


def _default_alias() -> str:
    from packageurl.contrib.purl2url import get_download_url

    return str(get_download_url(f"pkg:conda/a@1?channel={DEFAULT_CHANNEL}")).partition(f"/{DEFAULT_CHANNEL}/")[0]
