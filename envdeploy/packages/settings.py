"""The files and variables that aim a sandbox's package clients at the cache, or at the host's mirrors."""

import contextlib
import functools
import ipaddress
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from envdeploy import folders, upstreams
from envdeploy.errors import UsageError
from envdeploy.packages import authority, host

# Below the range of ephemeral ports, and no well-known service's.
ADDRESS = ("127.0.0.1", 30418)
CACHE_URL = f"http://{ADDRESS[0]}:{ADDRESS[1]}"

CA_BUNDLE = "/etc/envdeploy/ca-bundle.pem"
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS")
# update-ca-certificates adds this to the system's own lists, Java's among them.
_CA_FOR_SYSTEM = "/usr/local/share/ca-certificates/envdeploy.crt"
# Not /etc/wgetrc, over which dpkg would ask a question.
_WGETRC = "/etc/envdeploy/wgetrc"
_BYTECODE_URL = "/etc/envdeploy/bytecode-url"  # For envs/cpu/faster_pip.py
_UV_TOML = "/etc/uv/uv.toml"
_APT_CONF = "/etc/apt/apt.conf.d/90envdeploy"
_CONDARC = "/etc/conda/condarc.d/envdeploy.yml"
# The names by which programs reach a server in their own sandbox.
_OWN_NAMES = ("localhost", "127.0.0.1", "127.0.1.1", "0.0.0.0", "sandbox")
_LOOPBACK = ",".join([*_OWN_NAMES, "::1", "::"])
# A client should outwait the cache's retries, so that an outage is seen as one.
_PATIENCE = 300
_TOKEN = re.compile(r"(?i:token|secret|[/_-]key|auth)|[^\W_]{16}|\d[A-Za-z]+\d|[A-Z][a-z]+[A-Z\d]\w*[A-Z\d]|\d{5}")
_WELL_KNOWN_PATH = re.compile(
    r"(/(\+?simple|pypi|python|web|root|api|repository|artifactory|whl|nightly|cpu|cu\d{3}|(ana)?conda|cloud|hf))*/?"
)


@dataclass(frozen=True)
class ClientSettings:
    """Files by absolute path, and environment variables."""

    files: dict[str, bytes]
    variables: dict[str, str]


def client_settings(network: str, *, to_publish: bool = False) -> ClientSettings:
    """What a sandbox on this network needs for its clients to work. It holds no credential and no path of the host.

    A token in an address can look like any word, so `to_publish` keeps only addresses with a well-known path.
    """
    if network == "none":
        return ClientSettings({}, {})
    if network not in ("packages", "open"):
        raise UsageError(f"network must be 'packages', 'open' or 'none', not {network!r}.")
    own = authority.certificate(authority.of_home(folders.home())) if network == "packages" else ""
    settings = _settings(network, host.fingerprint(), to_publish, own)
    return ClientSettings(dict(settings.files), dict(settings.variables))


def named_servers(allow_hosts: Sequence[str], apt_sources: str) -> set[tuple[str, int]]:
    """The hosts and ports that the open network must reach even if they are local: registries, proxies and these."""
    known = upstreams.proxies()
    addresses = [
        *upstreams.python_indexes(),
        host.hub_endpoint(),
        host.npm_registry()[0],
        str(host.conda_settings().get("channel_alias") or ""),
    ]
    addresses += [known.get(scheme, "") for scheme in ("http", "https", "all")]
    addresses += [source.uri for source in upstreams.parse_apt_sources(apt_sources)]
    servers = set()
    for address in (*addresses, *allow_hosts):
        with contextlib.suppress(ValueError):
            url = urlsplit(address if "://" in address else f"//{address}")
            if url.hostname and "*" not in url.hostname:
                servers |= {(url.hostname, port) for port in ((url.port,) if url.port else (80, 443))}
    return servers


@functools.lru_cache(maxsize=8)
def _settings(network: str, fingerprint: str, to_publish: bool, certificate: str) -> ClientSettings:
    texts, variables = _through_cache() if network == "packages" else _direct(to_publish)
    files = {path: text.encode() for path, text in texts.items()}
    files[CA_BUNDLE] = upstreams.ca_bundle().read_bytes()
    if certificate:
        files[_CA_FOR_SYSTEM] = certificate.encode()
        files[CA_BUNDLE] += b"\n" + certificate.encode()
    return ClientSettings(files, variables | dict.fromkeys(_CA_VARIABLES, CA_BUNDLE))


def _through_cache() -> tuple[dict[str, str], dict[str, str]]:
    index = f"{CACHE_URL}/pypi/simple/"
    files = _python_files([index], f"timeout = {_PATIENCE}\nretries = 1\ndisable-pip-version-check = true\n")
    # uv's other commands write their index into lock files, so they keep the public one, at which the cache answers.
    files[_UV_TOML] = f"[pip]\nindex-url = {json.dumps(index)}\n"
    files[_APT_CONF] = _apt_conf(
        {
            "http::Proxy": CACHE_URL,
            "https::Proxy": CACHE_URL,
            "https::CaInfo": CA_BUNDLE,
            **{f"http::Proxy::{name}": "DIRECT" for name in _OWN_NAMES},
            "http::Timeout": str(_PATIENCE),
            "Retries": "1",
            # Offline, an index outlives its stated expiry. Differences would need every state in between.
            "Check-Valid-Until": "false",
            "PDiffs": "false",
        }
    )
    files[_CONDARC] = _condarc(
        channel_alias=f"{CACHE_URL}/conda",
        default_channels=[f"{CACHE_URL}/conda/{host.DEFAULT_CHANNEL}"],
        remote_read_timeout_secs=_PATIENCE,
    )
    files[_BYTECODE_URL] = f"{CACHE_URL}/bytecode/\n"
    files[_WGETRC] = f"ca_certificate = {CA_BUNDLE}\n"
    variables = _proxy_variables({"http": CACHE_URL, "https": CACHE_URL, "no": _LOOPBACK})
    return files, variables | {
        # Unlike the file, this wins over an index that the image sets for its user.
        "PIP_INDEX_URL": index,
        "UV_HTTP_TIMEOUT": str(_PATIENCE),
        "POETRY_REQUESTS_TIMEOUT": str(_PATIENCE),
        "PIPENV_REQUESTS_TIMEOUT": str(_PATIENCE),
        "R_DEFAULT_INTERNET_TIMEOUT": str(_PATIENCE),
        # An audit is an upload, and would be refused at every install.
        "npm_config_audit": "false",
        "npm_config_update_notifier": "false",
        "SYSTEM_WGETRC": _WGETRC,
        "HF_ENDPOINT": f"{CACHE_URL}/hf",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_DOWNLOAD_TIMEOUT": str(_PATIENCE),
        "HF_HUB_ETAG_TIMEOUT": str(_PATIENCE),
    }


def _direct(to_publish: bool) -> tuple[dict[str, str], dict[str, str]]:
    shareable = functools.partial(_shareable, to_publish=to_publish)
    indexes = [url for index in upstreams.python_indexes() if (url := shareable(index))]
    indexes = indexes or [upstreams.default_python_index()]
    files = _python_files(indexes, f"cert = {CA_BUNDLE}\n") | {_UV_TOML: _uv_toml(indexes)}
    known = upstreams.proxies()
    proxies = {scheme: url for scheme in ("http", "https", "all") if (url := shareable(known.get(scheme, "")))}
    apt = {f"{scheme}::Proxy": proxies[scheme] for scheme in ("http", "https") if scheme in proxies}
    files[_APT_CONF] = _apt_conf(apt | {"https::CaInfo": CA_BUNDLE})
    alias = shareable(str(host.conda_settings().get("channel_alias") or ""))
    files[_CONDARC] = _condarc(ssl_verify=CA_BUNDLE, **({"channel_alias": alias} if alias else {}))
    if proxies:
        proxies["no"] = ",".join(filter(None, [_LOOPBACK, known.get("no")]))
    variables = _proxy_variables(proxies)
    if endpoint := shareable(host.hub_endpoint()):
        variables["HF_ENDPOINT"] = endpoint
    if registry := shareable(host.npm_registry()[0]):
        variables["npm_config_registry"] = registry
    return files, variables


def _python_files(indexes: list[str], pip_extras: str) -> dict[str, str]:
    main, *extra = indexes
    pip = f"[uninstall]\nyes = true\n\n[global]\nindex-url = {main}\n{pip_extras}"
    if extra:
        pip += f"extra-index-url = {' '.join(extra)}\n"
    if plain := [urlsplit(url).netloc for url in indexes if url.startswith("http:") and _shareable(url)]:
        pip += f"trusted-host = {' '.join(plain)}\n"
    return {
        "/etc/pip.conf": pip,
        # setup_requires in old setuptools reads only this, with % as its escape.
        "/root/.pydistutils.cfg": f"[easy_install]\nindex_url = {main.replace('%', '%%')}\n",
    }


def _uv_toml(indexes: list[str]) -> str:
    """With a slash at its end, PyPI would not be the index that a lock file names."""
    main, *extra = (f"[[index]]\nurl = {json.dumps(url.rstrip('/'))}\n" for url in indexes)
    return "\n".join([*extra, f"{main}default = true\n"])


def _apt_conf(settings: dict[str, str]) -> str:
    # READMEs leave out -y, and apt would take the end of its input for a no.
    agrees = 'APT::Get::Assume-Yes "true";\n'
    return agrees + "".join(f'Acquire::{name} "{value}";\n' for name, value in settings.items())


def _condarc(**settings: object) -> str:
    settings = {"channels": [host.DEFAULT_CHANNEL], **settings}
    return "".join(f"{name}: {json.dumps(value)}\n" for name, value in settings.items())


def _proxy_variables(proxies: dict[str, str]) -> dict[str, str]:
    lower = {f"{scheme}_proxy": value for scheme, value in proxies.items()}
    return lower | {name.upper(): value for name, value in lower.items()}


def _shareable(url: str, to_publish: bool = False) -> str:
    """`url` without its credentials. Nothing if it may still hold one, or would mean something else in a sandbox."""
    url = re.sub(r"/t/[^/]+", "", upstreams.without_credentials(url if "://" in url else f"http://{url}"))
    parts = urlsplit(url)
    name = parts.hostname or ""
    if parts.query or parts.fragment or _TOKEN.search(parts.path):
        return ""
    if to_publish and not _WELL_KNOWN_PATH.fullmatch(parts.path):
        return ""
    if parts.scheme == "file" or not name or name.rpartition(".")[2] == "localhost":
        return ""
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return url
    return "" if address.is_loopback or address.is_unspecified else url
