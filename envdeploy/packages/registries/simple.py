"""Reading and writing the pages of Python's simple index, in HTML and in JSON."""

import contextlib
import datetime
import html
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

from packaging.utils import canonicalize_name, canonicalize_version
from yarl import URL

File = dict[str, Any]
"""One file, with the keys of the JSON form."""

JSON = "application/vnd.pypi.simple.v1+json"
ACCEPT = f"{JSON}, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_HASHES = ("sha256", "sha512", "sha384", "sha224", "sha1", "md5")
_NAME = re.compile(r"(.+?)-(\d[^-]*?)(?:-.*\.(?:whl|egg)|\.(?:tar\.gz|tar\.bz2|tar\.xz|tgz|zip|tar))")


def parse(body: bytes, content_type: str, address: str) -> list[File]:
    """The files on a page. A page from the network cannot point at the host's own files."""
    listed = json.loads(body)["files"] if "json" in content_type else _from_html(body, address)
    files = []
    for item in listed:
        url = urldefrag(item["url"] if "://" in item["url"] else urljoin(address, item["url"])).url
        if not re.fullmatch(r"[\w.!+,=~@() -]+", item["filename"], re.ASCII):
            continue
        if not url.startswith(("https://", "http://", "file:" if address.startswith("file:") else "http://")):
            continue
        if re.search(r"[^!-~]", url):
            url = str(URL(url))
        file = {"filename": item["filename"], "url": re.sub(r"^(\w+://)[^/]*@", r"\1", url)}
        file["hashes"] = item.get("hashes") or {}
        file |= {key: item[key] for key in ("requires-python", "yanked", "size", "upload-time") if item.get(key)}
        if (metadata := item.get("core-metadata") or item.get("dist-info-metadata")) and not url.startswith("file:"):
            file["core-metadata"] = metadata
        files.append(file)
    return files


def read_local(address: str, project: str, flat: bool) -> list[File] | None:
    """A project's files in a local index, or (`flat`) among the files of a folder or the links of a page."""
    path = Path(url2pathname(urlsplit(address).path))
    page = path if flat else path / "index.html"
    if page.is_file():
        files = parse(page.read_bytes(), "text/html", page.as_uri())
    elif path.is_dir():
        files = [{"filename": file.name, "url": file.as_uri(), "hashes": {}} for file in sorted(path.iterdir())]
    else:
        return None
    present = []
    for file in files:
        if belongs(file["filename"], project):
            with contextlib.suppress(OSError):
                if file["url"].startswith("file:"):
                    file["size"] = Path(url2pathname(urlsplit(file["url"]).path)).stat().st_size
                present.append(file)
    return present


def belongs(filename: str, project: str) -> bool:
    return name_and_version(filename)[0] == project


def name_and_version(filename: str) -> tuple[str, str]:
    """Both are empty if this is not the name of a package's file."""
    match = _NAME.fullmatch(filename)
    return (canonicalize_name(match[1]), match[2]) if match else ("", "")


def add_dates(files: list[File], legacy_json: bytes) -> None:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        releases = json.loads(legacy_json)["releases"].values()
        dates = {item["filename"]: item.get("upload_time_iso_8601") or item["upload_time"] + "Z"
                 for items in releases for item in items}  # fmt: skip
        for file in files:
            if file["filename"] in dates:
                file["upload-time"] = dates[file["filename"]]


def merge(files: list[File]) -> list[File]:
    """One file for each name: the first index's, read from the host's disk if the very same file lies there.

    A file with no date, such as a local build, takes the date on which its version was first released.
    """
    merged: dict[str, File] = {}
    released: dict[str, str] = {}
    for file in files:
        first = merged.setdefault(file["filename"], file)
        digest = best_hash(file["hashes"])
        if file["url"].startswith("file:") and digest and digest == best_hash(first["hashes"]):
            first["url"] = file["url"]
            first.pop("core-metadata", None)
        if (date := str(file.get("upload-time", ""))) and (version := version_of(file)):
            released[version] = min(date, released.get(version, date))
    for file in merged.values():
        if "upload-time" not in file and (version := version_of(file)) in released:
            file["upload-time"] = released[version]
    return list(merged.values())


def visible(file: File, as_of: datetime.date | None) -> bool:
    """Whether the file was there at the end of that day, in UTC. One with no date always was."""
    return as_of is None or str(file.get("upload-time", ""))[:10] <= as_of.isoformat()


def best_hash(hashes: object) -> tuple[str, str] | None:
    if not isinstance(hashes, dict):
        return None
    return next(((name, str(hashes[name]).lower()) for name in _HASHES if hashes.get(name)), None)


def render(project: str, files: list[File], as_json: bool) -> bytes:
    if as_json:
        return json.dumps({"meta": {"api-version": "1.0"}, "name": project, "files": files}).encode()
    links = "".join(map(_link, files))
    head = f"<head><title>Links for {project}</title></head>"
    return f"<!DOCTYPE html>\n<html>{head}<body>\n{links}</body></html>\n".encode()


def version_of(file: File) -> str:
    match = _NAME.fullmatch(file["filename"])
    return canonicalize_version(match[2].partition("+")[0]) if match else ""


def _link(file: File) -> str:
    digest = best_hash(file["hashes"])
    attributes = {"href": file["url"] + ("#" + "=".join(digest) if digest else "")}
    if "requires-python" in file:
        attributes["data-requires-python"] = file["requires-python"]
    if "yanked" in file:
        attributes["data-yanked"] = file["yanked"] if isinstance(file["yanked"], str) else ""
    if "core-metadata" in file:
        attributes["data-core-metadata"] = "=".join(best_hash(file["core-metadata"]) or ["true"])
    text = " ".join(f'{name}="{html.escape(str(value))}"' for name, value in attributes.items())
    return f"<a {text}>{html.escape(file['filename'])}</a><br/>\n"


def _from_html(body: bytes, address: str) -> list[File]:
    from pypi_simple import RepositoryPage

    files = []
    for link in RepositoryPage.from_html(body, base_url=address).links:
        url, fragment = urldefrag(link.url)
        attributes = {name.removeprefix("data-"): value for name, value in link.attrs.items()}
        file: File = {key: attributes.get(key) for key in ("requires-python", "upload-time")}
        file |= {"filename": unquote(urlsplit(url).path.rpartition("/")[2]), "url": url, "hashes": _pair(fragment)}
        if "yanked" in attributes:
            file["yanked"] = attributes["yanked"] or True
        if (metadata := attributes.get("core-metadata") or attributes.get("dist-info-metadata")) not in (None, "false"):
            file["core-metadata"] = _pair(str(metadata)) or True
        files.append(file)
    return files


def _pair(text: str) -> dict[str, str]:
    name, _, value = text.partition("=")
    return {name: value} if name in _HASHES and value else {}
