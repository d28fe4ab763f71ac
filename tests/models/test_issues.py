import json
import pickle

import pytest

from envdeploy import SetupError, UsageError
from envdeploy.models import Issues, load_issues
from tests.models.conftest import NOW
from tests.models.services import KEY, Answer

ISSUES = [
    {"title": "No zlib.h", "body": None, "comments": [{"user": {"login": "maintainer"}, "body": "Install zlib1g-dev"}]},
    {"title": "Slow", "body": "It takes a café break", "comments": 3},
]
TEXTS = ("No zlib.h\n\nmaintainer wrote: Install zlib1g-dev", "Slow\n\nIt takes a café break")


def load(source, repository=None, warn=pytest.fail):
    return load_issues(source, "adder", repository, warn)


def test_search_gives_the_best_three_and_nothing_unrelated():
    texts = ["make fails", "make: zlib.h missing", "zlib.h: fatal error, missing", "make it", "a typo", "???"]
    issues = pickle.loads(pickle.dumps(Issues(texts)))
    assert issues.search("make\nfatal error: zlib.h is missing") == [texts[2], texts[1], texts[0]]
    assert issues.search("TYPO") == ["a typo"]
    assert issues.search("unheard") == issues.search("") == []


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ISSUES).encode(),
        json.dumps(ISSUES, ensure_ascii=False).encode("utf-16"),
        "\r\n".join(map(json.dumps, ISSUES)).encode("utf-8-sig"),
        "".join(json.dumps([issue]) for issue in ISSUES).encode(),
    ],
    ids=["upstream", "utf-16", "lines", "pages"],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "Adder.json").write_bytes(content)
    assert load(tmp_path / "Adder.json").texts == load(tmp_path).texts == TEXTS


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[\n{title}]", "line 2: not valid JSON"),
        ('{"items": []}', "should hold a list"),
        ('[{"title": "a", "body": ""},\n{"title": "b"}]', "issue 2 should be"),
        ('[{"title": "a", "body": "", "comments": ["b"]}]', "issue 1 should be"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, words):
    if content:
        (tmp_path / "issues.json").write_text(content)
    with pytest.raises(UsageError, match=words):
        load(tmp_path / "issues.json")


def test_a_task_without_issues_gets_a_warning(tmp_path, github):
    warnings = []
    sources = [(tmp_path, None), ("github", None), ("github", "lab/gone"), ("github", "lab/adder")]
    assert [load(*source, warnings.append) for source in sources] == [None] * 4
    for warning, words in zip(warnings, ["there is no", "names no repository", "404", "holds none"], strict=True):
        assert words in warning


def test_github_is_paged_and_cached(github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", KEY)
    for number in range(230):
        github.add(f"Title {number}", None, f"Answer {number}")
    github.add("Open", "", state="open")
    github.add("A pull request", "", pull_request={})
    expected = tuple(f"Title {number}\n\nmaintainer wrote: Answer {number}" for number in range(230))
    assert load("github", "https://github.com/lab/adder.git").texts == expected
    assert [request.headers["Authorization"] for request in github.requests] == [f"Bearer {KEY}"] * 6
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    assert load("github:Lab/Adder").texts == expected and len(github.requests) == 6
    with pytest.raises(SetupError, match="not cached"):
        load("github:lab/other")


def test_a_renamed_repository_is_followed(github):
    github.add("Title", "Body", "Answer")
    assert load("github:lab/old").texts == ("Title\n\nBody\n\nmaintainer wrote: Answer",)


def test_each_kind_of_rate_limit_is_waited_out(github, waits):
    github.add("Title", "Body")
    github.mishaps = [
        Answer(403, {"message": "You have exceeded a secondary rate limit."}),
        Answer(403, {}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": NOW + 900}),
        Answer(429, {}, {"retry-after": 17}),
        Answer(502),
    ]
    warnings = []
    assert load("github:lab/adder", warn=warnings.append).texts == ("Title\n\nBody",)
    assert waits == [60, 901, 17, 8] and "GITHUB_TOKEN raises" in warnings[1]


def test_a_broken_listing_is_not_cached(github, waits):
    for number in range(101):
        github.add(f"Title {number}", "")
    github.mishaps = [None, *[Answer(500)] * 5]
    with pytest.raises(SetupError, match="status 500, 5 times"):
        load("github:lab/adder")
    assert waits == [1, 2, 4, 8] and len(load("github:lab/adder").texts) == 101


def test_the_token_does_not_follow_a_link_to_another_host(github, searxng):
    github.mishaps = [Answer(200, [], {"Link": f'<{searxng.url}/next>; rel="next"'})]
    with pytest.raises(SetupError, match="another host"):
        load("github:lab/adder")
    assert not searxng.requests


@pytest.mark.parametrize(
    ("source", "token", "words"),
    [
        ("github:lab/adder", "wrong", "Check GITHUB_TOKEN"),
        ("github:lab/gone", "", "shows no issues"),
        ("github:adder", "", "OWNER/NAME"),
        (True, "", "should be a JSON file"),
    ],
)
def test_a_wrong_source_is_named(github, monkeypatch, source, token, words):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    with pytest.raises(UsageError, match=words):
        load(source)
