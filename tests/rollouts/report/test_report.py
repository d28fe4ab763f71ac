import base64
import gzip
import json
import re
from html.parser import HTMLParser

import pytest

from envdeploy.rollouts.report.document import report
from envdeploy.rollouts.storage.episodes import AgentIdentity, MilestoneResult
from tests.rollouts.made_up import episode, step, stored, submit
from tests.rollouts.report import browser

MARKUP = '</script></pre><!--<script><marquee id="x">\'{{ 7 * 7 }}&amp;\x1b[31m'


class Page(HTMLParser):
    """The tags of a page, and the text that it shows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        if not self.cdata_elem:
            self.text += data


@pytest.fixture
def page(tmp_path):
    """Two runs, with markup wherever text comes from outside, and enough output for several chunks."""
    odd = episode(
        step(f"echo {MARKUP}", 0.5, output=f"out {MARKUP}", text=MARKUP, cache_misses=(MARKUP,), milestones=(MARKUP,)),
        submit(),
        task=f"odd {MARKUP}",
        agent=AgentIdentity(name=MARKUP),
        prompt=MARKUP,
        metadata={"domain": MARKUP},
        milestones=[MilestoneResult(name=MARKUP, stage="setup", reason=MARKUP, stdout=f"printed {MARKUP}")],
    )
    variant = {"id": "ab12", "kinds": ["crlf"], "targets": [MARKUP]}
    odd = odd.model_copy(update={"provenance": odd.provenance.model_copy(update={"variant": variant})})
    long = [episode(step("cat", output=f"log {seed} " + "x" * 600_000), submit(1), seed=seed) for seed in range(3)]
    first = stored(tmp_path / "first", *long)
    second = stored(tmp_path / "second", episode(ending="fault", fault=MARKUP), odd)
    report([first, second], tmp_path / "report.html")
    return tmp_path / "report.html"


def test_the_page_stands_alone_and_keeps_markup_as_text(page):
    parsed = Page(page.read_text())
    assert all(link.startswith("#") for link in parsed.links)
    assert "marquee" not in parsed.tags and parsed.text.count(MARKUP) == 6
    assert {"svg", "rect", "polyline"} <= parsed.tags and "100% 21–100%" in parsed.text  # noqa: RUF001


def test_every_episode_is_in_the_page_but_not_in_its_dom(page):
    html = page.read_text()
    chunks = [
        json.loads(gzip.decompress(base64.b64decode(text))) for text in re.findall(r'id="chunk-\d+">(.*?)<', html)
    ]
    listing = json.loads(re.search(r'id="listing">(.*?)</script>', html)[1])
    assert len(chunks) == 2 and len(html) < 50_000
    assert [row[3] for row in listing["episodes"]] == ["success"] * 3 + ["fault", "gave up"]
    for _, _, seed, _, _, _, chunk, slot in listing["episodes"][:3]:
        assert chunks[chunk][slot]["steps"][0]["output"].startswith(f"log {seed} ")


def test_a_run_of_nothing_but_faults_still_has_a_page(tmp_path):
    report([stored(tmp_path / "run", episode(ending="fault", fault="no engine"))], tmp_path / "report.html")
    assert "no engine" in Page((tmp_path / "report.html").read_text()).text


@pytest.mark.slow
@pytest.mark.skipif(not browser.PROGRAM, reason="Chromium is not installed")
def test_a_browser_shows_an_episode_step_by_step_as_text(page):
    parsed = Page(browser.rendered(page, "#episode-4"))
    shown = MARKUP.replace("\x1b", "\\u001b")
    assert "marquee" not in parsed.tags
    for words in (f"echo {shown}", f"out {shown}", "reward +0.50", f"won {shown}", "1–5 of 5"):  # noqa: RUF001
        assert words in parsed.text
    assert f"printed {shown}" in parsed.text and f"Variant ab12: crlf ({shown})" in parsed.text
