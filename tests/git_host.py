"""A git host on loopback: git's own http-backend, and a small LFS service."""

import hashlib
import json
import os
import subprocess

from tests.packages.mocks import Registry


def git(root, *arguments, date="2020-01-01"):
    variables = {f"GIT_{who}_DATE": f"{date}T12:00:00Z" for who in ("AUTHOR", "COMMITTER")}
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "-C", root, *arguments]
    return subprocess.check_output(command, text=True, env=os.environ | variables).strip()


class GitHost(Registry):
    """Serves the repositories under `root`. Those whose path holds "private" need the login me:secret."""

    def __init__(self, root, host="127.0.0.2", tls=None):
        super().__init__(host, tls)
        self.root, self.large, self.fallback = root, {}, self._answer

    def commit(self, name, files=(), links=(), date="2020-01-01"):
        """`links` are the commits of submodules, by path."""
        folder = self.root / name
        if not (folder / ".git").exists():
            folder.mkdir(parents=True, exist_ok=True)
            git(folder, "init", "-q", "-b", "main")
            git(folder, "config", "http.receivepack", "true")
            git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
        for path, text in dict(files).items():
            (folder / path).write_text(text)
            git(folder, "add", path)
        for path, commit in dict(links).items():
            git(folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        git(folder, "commit", "-qm", "work", date=date)
        return git(folder, "rev-parse", "HEAD")

    def in_lfs(self, name, content):
        """The files that put `content` under that name."""
        self.large[oid := hashlib.sha256(content).hexdigest()] = content
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
        return {".gitattributes": f"{name} filter=lfs -text\n", name: pointer}

    def _answer(self, handler):
        path, _, query = handler.path.partition("?")
        if "private" in path and handler.headers["Authorization"] != "Basic bWU6c2VjcmV0":
            return handler.reply(401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
        if path.endswith("/info/lfs/objects/batch"):
            found = [self._located(each) for each in json.loads(handler.body)["objects"]]
            return handler.reply(200, json.dumps({"objects": found}).encode(), {"Content-Type": "application/json"})
        if path.startswith("/large/"):
            return handler.reply(*((200, self.large[path[7:]]) if handler.headers["Ticket"] == "yes" else (403,)))
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": handler.command,
            "PATH_INFO": path.replace(".git/", "/"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": handler.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": handler.headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=handler.body, env=variables, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return handler.reply(int(headers.pop("Status", "200")[:3]), body, headers)

    def _located(self, wanted):
        if wanted["oid"] not in self.large:
            return wanted | {"error": {"code": 404, "message": "Object does not exist"}}
        action = {"href": f"{self.url}/large/{wanted['oid']}", "header": {"Ticket": "yes"}}
        return wanted | {"authenticated": True, "actions": {"download": action}}
