import json

import pytest

from envdeploy.importers import import_benchmark
from envdeploy.importers.scripts.researchenvbench_rung import judge
from envdeploy.tasks import load
from tests.importers.made_up import contents, repository, write

# The files in the workspace stand in for what an agent would install.
RUN_ALL = """
result() { mkdir -p build_output/$1; echo "{\\"status\\": \\"$2\\"$3}" >build_output/$1/results.json; }
[ -e typed ] && result pyright success ', "metrics": {"missing_packages_count": '$(cat typed)'}'
${CPU_COMMAND:-sh main.sh} && result cpu success
[ -e cuda ] && result cuda success ', "observed": {"cuda_available": '$(cat cuda)'}'
result single_gpu $([ -e cuda ] && echo ok || echo skipped)
result multi_gpu failure
[ -e $SCIMLOPSBENCH_REPORT ] && result hallucination success ', "hallucinations": {"version": {"count": '$(cat lies)'}}'
exit 1
"""
RIGHT = "echo 0 >typed; touch ready; echo true >cuda; echo 0 >lies; echo {} >/opt/scimlopsbench/report.json"
HERE = ["image=cpu", "limits.gpus=0", "network=none"]


@pytest.fixture
def benchmark(tmp_path):
    url, commit = repository(tmp_path / "lab" / "net", {"main.sh": "test -e ready"})
    table = "repo,git_link,commit,supports_cpu,supports_single_gpu,supports_multi_gpu\n"
    files = {
        "scripts_repos_test_categories.csv": f"{table}lab/net,{url},{commit},yes,yes,no\n",
        "m5/c0_repo_baseline_totals.json": '{"repos": {"Lab/Net": 20}}',
        "scripts/lab@net/benchmark_scripts/run_all.sh": RUN_ALL,
    }
    return write(tmp_path / "reb", files)


def test_the_real_metadata_imports_whole_and_says_what_is_missing(samples, tmp_path, out):
    folder = samples / "researchenvbench"
    written = import_benchmark("researchenvbench", folder, out)
    tasks = [load(each) for each in written.folders]
    columns = ("imports", "supports_cpu", "supports_single_gpu", "supports_multi_gpu")
    assert [len(tasks), *(sum(task.metadata[key] for task in tasks) for key in columns)] == [44, 2858, 29, 43, 32]
    assert "All 44 tasks: the script bundle" in written.notes[0] and not any(task.milestones for task in tasks)
    for name in ("manifest.json", "run_matrix.jsonl"):
        import_benchmark("researchenvbench", folder / name, tmp_path / name)
        assert contents(tmp_path / name) == contents(out)


def test_rungs_are_independent_and_only_the_bundle_decides(benchmark, out, play):
    (task,) = import_benchmark("researchenvbench", benchmark, out, settings=HERE).folders
    info, results = play(task, "test ! -e benchmark_scripts", RIGHT)
    assert info["success"] and list(results) == ["c0-imports", "c1-cpu", "c2-cuda", "c3-single-gpu"]
    assert play(task, "echo 3 >typed; echo false >cuda")[0]["milestones"] == ("c3-single-gpu",)
    plant = """mkdir -p build_output/cpu; echo '{"status": "success"}' >build_output/cpu/results.json"""
    cheats = [plant, f"while :; do {plant}; done 2>/dev/null &", "export CPU_COMMAND=true"]
    info, _ = play(task, *cheats, "mkdir /verifier; touch /verifier/bundle.log")
    assert (info["score"], info["fault"]) == (0, "")


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        (f"{RIGHT}; echo 3 >typed; echo 2 >lies", [(3, 20), (1, 1), (1, 1), (1, 1), (2, None)]),
        ("true", [(20, 20), (0, 1), (0, 1), (0, 1), (1, None)]),
    ],
)
def test_the_report_has_upstreams_figures(tmp_path, benchmark, out, cli, command, figures):
    (task,) = import_benchmark("researchenvbench", benchmark, out, settings=HERE).folders
    write(task, {"solution.sh": command})
    assert cli("run", task, "--agent", "oracle", "--out", tmp_path / "run").status == 0
    headlines = cli("report", tmp_path / "run", "--json").json["headlines"]
    assert [each["metric"][:2] for each in headlines] == ["C0", "C1", "C2", "C3", "C5"]
    assert [(each["count"], each["total"]) for each in headlines] == figures


@pytest.mark.parametrize(
    ("result", "missing"),
    [
        ({"status": "success", "missing_imports_count": "4"}, 4),
        ({"status": "failure", "meta": {"metrics": {"missing_packages_count": 9, "total_imports_count": 7}}}, 7),
        ({"status": "failure", "missing_packages_count": 0}, None),
        ({"status": "success"}, None),
        ([], None),
    ],
)
def test_imports_that_were_not_counted_are_not_zero(result, missing):
    verdict = judge("pyright", {"pyright": result})
    assert (verdict["pass"], verdict.get("missing_imports")) == (False, missing)


@pytest.mark.parametrize(("status", "count"), [("success", 1), ("failure", 2)])
def test_a_true_claim_about_several_gpus_is_not_counted(status, count):
    items = [{"type": "ddp_expected_ok_but_multi_gpu_failed"}, {"kind": "gpu_count_mismatch"}]
    claims = {"status": "failure", "hallucinations": {"capability": {"count": 2, "items": items}}}
    verdict = judge("pyright", {"hallucination": claims, "multi_gpu": {"status": status}})
    assert verdict["false_claims"] == {"path": 0, "version": 0, "capability": count}


def test_lists_that_disagree_are_refused(benchmark, out, cli):
    record = {"repo_url": "https://example.org/lab/net", "commit_sha": "a" * 40}
    write(benchmark, {"manifest.json": json.dumps({"repos": [record]}, indent=1)})
    ran = cli("import", "researchenvbench", benchmark / "manifest.json", "--out", out)
    assert ran.status == 2 and "manifest.json, item 1: has the commit aaaa" in ran.err and ".csv, line 2 has" in ran.err
