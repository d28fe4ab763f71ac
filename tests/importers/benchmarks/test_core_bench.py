import functools
import http.server
import json
import shutil
import threading

import pytest

from envdeploy import Submit
from envdeploy.importers import import_benchmark
from envdeploy.importers.benchmarks import core_bench
from envdeploy.importers.scripts.core_grade import answers_in, grade
from envdeploy.tasks import load
from tests.importers.made_up import contents, write

RUNS = [{"Report the mean.": mean, "fig Name the axis.": "Época"} for mean in (1.0, 2.0, 3.0)]
RECORD = {"capsule_id": "capsule-1", "capsule_title": "Means", "task_prompt": "Run {mean}.", "results": RUNS}
CAPSULE = {
    ".gitignore": "/data\n/results\n",
    "REPRODUCING.md": "docker run",
    "environment/Dockerfile": "FROM x",
    "code/run": "",
    "code/mean.py": "",
    "data/x": "",
    "results/output": "2.0",
}
LEFT = {
    "easy": ".gitignore code code/mean.py data data/x results results/output",
    "medium": ".gitignore REPRODUCING.md code code/mean.py code/run data data/x"
    " environment environment/Dockerfile results",
    "hard": ".gitignore code code/mean.py data data/x results",
}


def benchmark(folder, records=(RECORD,)):
    write(folder / "capsule-1", CAPSULE)
    return write(folder, {"core_test.json": json.dumps(records, indent=1, ensure_ascii=False)})


def grades(runs, report):
    key = core_bench.answer_key(runs)
    return [grade(answers_in(json.dumps(report)), key, kind) for kind in ("written", "figure")]


def test_the_real_training_file_imports_whole(samples, out):
    tasks = [load(folder) for folder in import_benchmark("core-bench", samples / "core-bench", out).folders]
    assert len(tasks) == 135
    hard = [task.metadata for task in tasks if task.metadata["level"] == "hard"]
    assert [sum(each[f"{kind}_questions"] for each in hard) for kind in ("written", "figure")] == [65, 37]


def test_every_real_reference_run_passes(samples):
    for record in json.loads((samples / "core-bench/core_train.json").read_text()):
        assert all(verdict["pass"] for run in record["results"] for verdict in grades(record["results"], run))


def test_verdicts_equal_those_of_upstreams_grader(samples):
    for vector in json.loads((samples / "core-bench/grading_vectors.json").read_text()):
        theirs, (written, figure) = vector["expected"], grades(vector["results"], vector["report"])
        correct = (theirs["correct_written_answers"], theirs["correct_vision_answers"])
        totals = (theirs["total_written_questions"], theirs["total_vision_questions"])
        assert (written["pass"] and figure["pass"]) == (correct == totals), vector["name"]
        assert (written["total"], figure["total"]) == totals
        # Upstream stops counting at the first answer of a wrong type.
        assert ((written["correct"], figure["correct"]) == correct) != vector["name"].endswith("_aborts")


@pytest.mark.parametrize(
    ("answer", "right"), [([2], True), ([[2.5]], True), ([2, 2], False), (["2"], False), ([], False)]
)
def test_a_list_of_one_number_counts_as_upstream_counts_it(answer, right):
    assert grades(RUNS, {"Report the mean.": answer})[0]["pass"] == right


@pytest.mark.parametrize(
    ("freedom", "value"),
    [
        (1, 12.706204736174698),
        (2, 4.302652729749462),
        (3, 3.182446305283708),
        (4, 2.776445105197793),
        (9, 2.262157162798),
    ],
)
def test_the_t_quantile(freedom, value):
    assert core_bench.t_quantile(freedom) == pytest.approx(value, rel=1e-12)


def listing(make_env, task):
    env = make_env(task, backend="native")
    env.reset()
    return " ".join(sorted(env.step("find . -mindepth 1 -printf '%P\n'")[0]["stdout"].split()))


@pytest.mark.parametrize("form", ["folder", "archive", "download"])
def test_each_level_loses_the_right_files(tmp_path, out, make_env, monkeypatch, request, form):
    source = benchmark(tmp_path / "data")
    if form != "folder":
        place = source if form == "archive" else tmp_path
        shutil.make_archive(place / "capsule-1", "gztar", source, "capsule-1")
        shutil.rmtree(source / "capsule-1")
    if form == "download":
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path.parent)
        server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        request.addfinalizer(server.shutdown)
        monkeypatch.setattr(core_bench, "_CAPSULES", f"http://127.0.0.1:{server.server_port}/{tmp_path.name}")
    folders = import_benchmark("core-bench", source, out, settings=["network=none"]).folders
    assert {folder.name: listing(make_env, folder) for folder in folders} == {
        f"capsule-1-{level}": names for level, names in LEFT.items()
    }


def test_answers_come_from_the_report_or_from_submit(tmp_path, out, play):
    (task,) = import_benchmark(
        "core-bench", benchmark(tmp_path), out, level=["hard"], settings=["network=none"]
    ).folders
    report = """echo '{"Report the mean.": "%s", "fig Name the axis.": "éPOCA"}' >report.json"""
    assert play(task, report % "6.9%")[0]["success"]
    assert play(task, "true", submit=Submit(RUNS[0]))[0]["success"]
    assert play(task, report % 7, submit=Submit({"Report the mean.": 2}))[0]["success"]
    info, results = play(task, report % 7)
    assert (info["success"], info["milestones"]) == (False, ("figure-answers",))
    assert results["written-answers"].metrics["correct"] == 0
    info, _ = play(task, "echo '{broken' >report.json")
    assert (info["score"], info["fault"]) == (0, "")
    assert "Época" not in load(task).instruction + json.dumps(load(task).metadata, ensure_ascii=False)


def test_a_gpu_is_asked_for_only_where_code_runs(tmp_path, out):
    folders = import_benchmark("core-bench", benchmark(tmp_path, [RECORD | {"gpu": True}]), out).folders
    assert [load(folder).limits.gpus for folder in folders] == [0, 1, 1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_imports_the_same_however_it_was_saved(tmp_path, encoding):
    file = benchmark(tmp_path) / "core_test.json"
    import_benchmark("core-bench", file, tmp_path / "clean")
    file.write_bytes(f"\n{file.read_text()}\n\n".replace("\n", "\r\n").encode(encoding))
    import_benchmark("core-bench", file, tmp_path / "saved")
    assert contents(tmp_path / "saved") == contents(tmp_path / "clean")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (json.dumps(RECORD | {"results": RUNS[:1]}), "item 2: 'Report the mean.' needs a finite number from each"),
        (json.dumps(RECORD | {"results": [{"a": None}]}), "item 2: the answer to 'a' must be"),
        (json.dumps(RECORD | {"results": [{"a": "1.5"}, {"a": "2"}]}), "item 2: the answers to 'a' must be all"),
        (json.dumps(RECORD | {"results": [{"a": "n/a"}, {"a": 2}]}), "item 2: the answers to 'a' must be all"),
        (json.dumps(RECORD | {"capsule_id": "../x"}), "item 2: capsule_id must be"),
        (json.dumps(RECORD | {"task_prompt": 3}), "item 2: task_prompt must be text"),
        ('{"a": 1, "a": 2}', "'a' is given twice"),
        ('{"a": }', "line 3: not valid JSON"),
    ],
)
def test_a_bad_record_is_named_with_its_place(tmp_path, out, cli, line, message):
    write(tmp_path, {"core_train.json": f"[\n{json.dumps(RECORD | {'capsule_id': 'capsule-0'})},\n{line}\n]"})
    ran = cli("import", "core-bench", tmp_path, "--out", out)
    assert ran.status == 2 and message in ran.err
    assert not out.parent.exists()
