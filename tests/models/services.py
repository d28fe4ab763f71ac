"""A scripted chat endpoint, GitHub and SearXNG on loopback. Each refuses what the real service's docs refuse."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

KEY = "sk-right-0123456789"
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


@dataclass
class Request:
    path: str
    query: dict
    headers: Any
    body: Any


@dataclass
class Answer:
    status: int
    body: Any = ""
    headers: dict = field(default_factory=dict)


HANG_UP = Answer(0)
NEVER = Answer(-1)


class Service:
    """`mishaps` are answered first, one a request. None among them lets a request through."""

    def __init__(self):
        self.requests, self.mishaps = [], []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        service, url = self.server.service, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        request = Request(url.path, dict(parse_qsl(url.query)), self.headers, body)
        service.requests.append(request)
        answer = (service.mishaps and service.mishaps.pop(0)) or service.answer(request)
        if answer is NEVER:
            service.closing.wait()
        if answer.status <= 0:
            return
        is_text = isinstance(answer.body, str)
        content = (answer.body if is_text else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        kind = "text/html" if is_text else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(content), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


def refusal(status, message, code=None):
    return Answer(status, {"error": {"message": message, "code": code}}, {"retry-after-ms": 1})


def call(name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"type": "function", "function": {"name": name, "arguments": text}}


def shell(command):
    return call("shell", {"command": command})


def bash(*lines):
    return "\n".join(["```bash", *lines, "```"])


def completion(message, **choice):
    first = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop", **choice}
    return {"id": "c", "object": "chat.completion", "model": "tiny", "choices": [first], "usage": USAGE}


class Endpoint(Service):
    """Each of `script` is a text, a tool call, a list of calls, or an `Answer`. The last one is repeated."""

    def __init__(self):
        super().__init__()
        self.script, self.most_characters = ["Hello."], 10**9
        self.options = {"model": "tiny", "base_url": f"{self.url}/v1", "api_key": KEY}

    @property
    def chats(self):
        return [request.body["messages"] for request in self.requests]

    def answer(self, request):
        key, body = request.headers["Authorization"].removeprefix("Bearer "), request.body
        if request.path != "/v1/chat/completions":
            return Answer(404, {"detail": "Not Found"})
        if key != KEY:
            return refusal(401, f"Incorrect API key provided: {key}", "invalid_api_key")
        if body["model"] != "tiny":
            return refusal(404, f"The model `{body['model']}` does not exist", "model_not_found")
        if len(json.dumps(body["messages"])) > self.most_characters:
            return refusal(400, "This model's maximum context length is exceeded", "context_length_exceeded")
        if problem := _wrong_with(body["messages"]):
            return refusal(400, problem)
        reply = self.script.pop(0) if self.script[1:] else self.script[0]
        if isinstance(reply, Answer):
            return reply
        if isinstance(reply, str):
            return Answer(200, completion({"content": reply}))
        calls = enumerate(reply if isinstance(reply, list) else [reply])
        calls = [{"id": f"call_{len(self.requests)}_{at}", **each} for at, each in calls]
        return Answer(200, completion({"content": None, "tool_calls": calls}, finish_reason="tool_calls"))


def _wrong_with(messages):
    awaited = []
    for message in messages:
        if message.get("tool_call_id") != (awaited.pop(0) if awaited else None):
            return "Each tool call must be followed by its result"
        if message["role"] == "assistant" and not (message.get("content") or message.get("tool_calls")):
            return "An assistant message needs content or tool calls"
        for each in message.get("tool_calls", ()):
            awaited.append(each["id"])
            try:
                json.loads(each["function"]["arguments"])
            except ValueError:
                return "The arguments of a call are not JSON"
    return "A tool call has no result" if awaited else None


class GitHub(Service):
    """One repository, lab/adder, which was once lab/old. Pull requests are listed among its issues."""

    def __init__(self):
        super().__init__()
        self.issues, self.comments = [], []

    def add(self, title, body, *comments, **more):
        url = f"{self.url}/repos/lab/adder/issues/{len(self.issues) + 1}"
        issue = {"url": url, "title": title, "body": body, "state": "closed", "comments": len(comments)}
        self.issues.append(issue | more)
        self.comments += [{"issue_url": url, "user": {"login": "maintainer"}, "body": text} for text in comments]

    def answer(self, request):
        if not request.headers["User-Agent"]:
            return Answer(403, "A User-Agent is required.")
        if request.headers["Authorization"] not in (None, f"Bearer {KEY}"):
            return Answer(401, {"message": "Bad credentials"})
        path, query = request.path.replace("/repos/lab/adder/", "/repositories/7/"), request.query
        if path.startswith("/repos/lab/old/"):
            moved = f"{self.url}{path.replace('/repos/lab/old/', '/repositories/7/')}?{urlencode(query)}"
            return Answer(301, {"message": "Moved Permanently"}, {"Location": moved})
        listed = [issue for issue in self.issues if query.get("state", "open") in ("all", issue["state"])]
        items = {"/repositories/7/issues": listed, "/repositories/7/issues/comments": self.comments}.get(path)
        if items is None:
            return Answer(404, {"message": "Not Found"})
        size, page = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
        links = {"prev": page - 1 if page > 1 else None, "next": page + 1 if page * size < len(items) else None}
        link = ", ".join(
            f'<{self.url}{path}?{urlencode(query | {"page": to})}>; rel="{name}"' for name, to in links.items() if to
        )
        return Answer(200, items[(page - 1) * size : page * size], {"Link": link} if link else {})


class SearXNG(Service):
    def __init__(self):
        super().__init__()
        self.formats, self.snippets = ["html", "json"], []

    def answer(self, request):
        wanted, query = request.query.get("format", "html"), request.query.get("q")
        if request.path not in ("/", "/search"):
            return Answer(404, "<h1>Page not found</h1>")
        if wanted not in self.formats:
            return Answer(403, "<h1>Forbidden</h1>")
        if wanted == "html":
            return Answer(200, "<h1>Results</h1>")
        if not query:
            return Answer(400, {"error": "No query"})
        results = [
            {"url": f"https://example.org/{at}", "title": f"Page {at}", "content": text, "engine": "e", "score": 1.0}
            for at, text in enumerate(self.snippets)
        ]
        return Answer(200, {"query": query, "results": results, "answers": [], "unresponsive_engines": []})
