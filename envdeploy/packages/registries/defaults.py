"""The registries' public addresses, at which the cache answers the clients and lock files that know no other.

They come from libraries. A request for one is answered from the host's own registry, and is never passed on.
"""

import functools

from yarl import URL

from envdeploy import upstreams


@functools.lru_cache(maxsize=1024)
def registry_at(host: str) -> str:
    """The registry that this host is known for, or nothing."""
    from packageurl.contrib.url2purl import url2purl

    package = url2purl(f"https://{host}/packages/a-1.zip") if host and ":" not in host else None
    if host == URL(upstreams.default_python_index()).host or (package and package.type == "pypi"):
        return "pypi"
    return ""
