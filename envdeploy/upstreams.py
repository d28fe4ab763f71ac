"""How this host reaches package registries: the indexes, mirrors, certificates and proxies that its user set."""

import configparser
import os
import platform
import re
import ssl
import sys
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from envdeploy.errors import SetupError
from envdeploy.inputs import parse_toml

if TYPE_CHECKING:
    import httpx

_APT = Path("/etc/apt")
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


@dataclass(frozen=True)
class AptSource:
    """One repository and suite from apt's sources."""

    uri: str
    suite: str
    components: tuple[str, ...]
    signed_by: str = ""


def offline() -> bool:
    """Whether ENVDEPLOY_OFFLINE forbids every download."""
    return os.environ.get("ENVDEPLOY_OFFLINE", "").strip().lower() not in ("", "0", "false", "no", "off")


def python_indexes() -> tuple[str, ...]:
    """The simple indexes to ask, the main one first. Each ends in a slash, and may hold credentials or be `file:`."""
    uv_main, uv_extra = _uv_indexes()
    main = (
        os.environ.get("PIP_INDEX_URL")
        or os.environ.get("UV_DEFAULT_INDEX")
        or os.environ.get("UV_INDEX_URL")
        or pip_setting("index-url")
        or uv_main
        or default_python_index()
    )
    extra = " ".join(
        [pip_setting("extra-index-url"), os.environ.get("UV_INDEX", ""), os.environ.get("UV_EXTRA_INDEX_URL", "")]
    )
    return tuple(dict.fromkeys(_index_url(index) for index in [main, *extra.split(), *uv_extra]))


def default_python_index() -> str:
    """The index that pip uses when nothing is set."""
    from pypi_simple import PYPI_SIMPLE_ENDPOINT

    return PYPI_SIMPLE_ENDPOINT


def parse_apt_sources(text: str) -> tuple[AptSource, ...]:
    """The enabled entries of apt sources in the one-line format, the deb822 format, or several such files joined."""
    found: list[AptSource] = []
    for paragraph in re.split(r"\n\s*\n", re.sub(r"(?m)^[ \t]*#.*\n?", "", text)):
        for options, uri, suite, rest in re.findall(
            r"(?m)^[ \t]*deb(?:-src)?[ \t]+(?:\[(.*?)\][ \t]*)?(\S+)[ \t]+(\S+)([^#\n]*)", paragraph
        ):
            key = re.search(r"signed-by=(\S+)", options)
            found.append(AptSource(uri.rstrip("/"), suite, tuple(rest.split()), key[1] if key else ""))
        fields = {
            name.lower(): value.strip() for name, value in re.findall(r"(?m)^([\w-]+):(.*(?:\n[ \t].*)*)", paragraph)
        }
        if fields.get("enabled", "yes").lower() != "no":
            components = tuple(fields.get("components", "").split())
            for uri in fields.get("uris", "").split():
                for suite in fields.get("suites", "").split():
                    found.append(AptSource(uri.rstrip("/"), suite, components, fields.get("signed-by", "")))
    return tuple(dict.fromkeys(found))


def host_apt_sources() -> tuple[AptSource, ...]:
    """Every entry in this host's apt sources."""
    files = [_APT / "sources.list", *sorted(_APT.glob("sources.list.d/*.list"))]
    files += sorted(_APT.glob("sources.list.d/*.sources"))
    return parse_apt_sources("\n\n".join(_read(file) for file in files))


def host_debian_sources() -> tuple[AptSource, ...]:
    """The entries that are Debian's own archives. Empty on any other system."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return ()
    if release.get("ID") != "debian":
        return ()
    suites = (release.get("VERSION_CODENAME") or "sid", "stable", "oldstable", "testing", "unstable", "sid")
    return tuple(
        source
        for source in host_apt_sources()
        if source.suite.split("-")[0] in suites
        and "main" in source.components
        and (not source.signed_by or "debian-archive" in source.signed_by)
    )


def ca_bundle() -> Path:
    """The file of certificates that this host trusts."""
    import certifi

    named = [*(os.environ.get(variable) for variable in _CA_VARIABLES), pip_setting("cert")]
    candidates = [*named, ssl.get_default_verify_paths().cafile, "/etc/ssl/certs/ca-certificates.crt"]
    return Path(next((file for file in candidates if file and os.path.isfile(file)), certifi.where()))


def ssl_context() -> ssl.SSLContext:
    """A client context that trusts `ca_bundle()`."""
    bundle = ca_bundle()
    try:
        return ssl.create_default_context(cafile=bundle)
    except OSError as error:
        raise SetupError(
            f"Cannot load certificates from {bundle}: {error}. Set SSL_CERT_FILE to a PEM file."
        ) from error


def proxies() -> dict[str, str]:
    """The proxies set for this process under the keys `http`, `https` and `all`, and the exceptions under `no`."""
    return {key: value for key, value in urllib.request.getproxies().items() if key in ("http", "https", "all", "no")}


def proxy_for(url: str) -> str | None:
    """The proxy through which to reach `url`, if any."""
    parts, known = urlsplit(url), proxies()
    if not known or urllib.request.proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return known.get(parts.scheme) or known.get("all")


def http_client(timeout: float = 60) -> "httpx.Client":
    """A client with the host's trust and proxies, which follows redirects. The caller closes it."""
    import httpx

    return httpx.Client(verify=ssl_context(), follow_redirects=True, timeout=httpx.Timeout(timeout, connect=15))


def without_credentials(text: str) -> str:
    """`text` with the user and password taken out of every URL in it, fit for a message or a sandbox."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _index_url(index: str) -> str:
    index = re.sub(r"^[\w.-]+=", "", index.strip())  # uv allows NAME=URL
    return (index if "://" in index else Path(index).expanduser().absolute().as_uri()).rstrip("/") + "/"


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))


def pip_setting(name: str) -> str:
    """One of pip's settings, by pip's own order of precedence."""
    if value := os.environ.get("PIP_" + name.upper().replace("-", "_")):
        return value
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return ""
    files = [Path("/etc/xdg/pip/pip.conf"), Path("/etc/pip.conf")]
    if not os.path.isfile(chosen):
        user = ("~/.pip/pip.conf", "~/Library/Application Support/pip/pip.conf")
        files += [*(Path(os.path.expanduser(file)) for file in user), _config_home() / "pip/pip.conf"]
    files += [Path(sys.prefix, "pip.conf"), *([Path(chosen)] if chosen else [])]
    found: dict[str, str] = {}
    for file in files:
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read_string(_read(file), str(file))
        except configparser.Error as error:
            raise SetupError(f"Cannot read pip's settings in {file}: {without_credentials(str(error))}") from error
        for section in parser.sections():
            for key, value in parser.items(section):
                if key.replace("_", "-") == name:
                    found[section] = value
    return found.get("install") or found.get("global", "")


def _uv_indexes() -> tuple[str, list[str]]:
    """The main index and the extra ones in uv's system and user settings."""
    chosen = os.environ.get("UV_CONFIG_FILE")
    main, extra = "", list[str]()
    for file in [Path(chosen)] if chosen else [Path("/etc/uv/uv.toml"), _config_home() / "uv/uv.toml"]:
        try:
            settings: dict[str, Any] = parse_toml(_read(file))
        except ValueError as error:
            raise SetupError(f"Cannot read uv's settings in {file}: {error}") from error
        for table in (settings, settings.get("pip", {})):
            main = table.get("index-url", main)
            extra += table.get("extra-index-url", [])
        for index in settings.get("index", []):
            if index.get("default"):
                main = index.get("url", main)
            elif "url" in index and not index.get("explicit") and index.get("format") != "flat":
                extra.append(index["url"])
    return main, extra


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
