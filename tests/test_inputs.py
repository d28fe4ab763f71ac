"""Input past a stated limit is refused in one line, before it takes much time or memory."""

import gzip
import tarfile

import pytest

from tests.cli.conftest import cli  # noqa: F401

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


def assert_refused(ran, words):
    assert (ran.status, ran.err.count("\n")) == (2, 1) and words in ran.err, ran.err[:1000]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LAUGHS, "more than 100,000 values"),
        ("tasks: " + "[" * 5000, "more than 50 levels"),
        ("tasks: &a [*a]", "more than 50 levels"),
        ("seed: " + "9" * 5000, "64 bits"),
        ("#" * (2 << 20), "limit of 1 MB"),
    ],
    ids=["aliases", "levels", "circle", "digits", "size"],
)
def test_yaml(cli, tmp_path, text, words):  # noqa: F811
    (tmp_path / "run.yaml").write_text(text)
    assert_refused(cli("run", "--config", tmp_path / "run.yaml"), words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a." * 40_000 + "a = 1", "more than 50 parts"),
        ("[" + '"a" . ' * 40_000 + "a]", "more than 50 parts"),
        ("a = {" + "a." * 40_000 + "a = 1}", "more than 50 parts"),
        ("a = " + "[" * 5000, "more than 50 levels"),
        ("version = " + "9" * 5000, "64 bits"),
        ("version = 0x" + "f" * 5000, "64 bits"),
    ],
    ids=["key", "table", "inline", "levels", "digits", "hexadecimal"],
)
def test_toml(cli, make_task, tmp_path, text, words):  # noqa: F811
    folder = make_task(text)
    assert_refused(cli("tasks", folder), words)
    assert_refused(cli("run", folder, "--agent", "noop"), words)


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_a_tar_with_a_huge_name(cli, tmp_path, kind):  # noqa: F811
    header = tarfile.TarInfo("name")
    header.type, header.size = kind, 3 << 30
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(header.tobuf(tarfile.GNU_FORMAT)) + gzip.compress(b"a" * 9999))
    assert_refused(cli("new", tmp_path / "a.tar.gz", "--check", "true", "--out", tmp_path / "task"), "over 1 MB long")


def test_a_huge_episode_file(cli, tmp_path):  # noqa: F811
    with (tmp_path / "a.0.0.json").open("wb") as file:
        file.truncate(3 << 30)
    assert_refused(cli("report", tmp_path), "limit of 256 MB")
