import io
import json
import zipfile

import pytest

from envdeploy.errors import UsageError
from envdeploy.importers import import_benchmark
from envdeploy.importers.scripts.deploybench_verdict import decide
from envdeploy.tasks import load
from tests.importers.made_up import contents, write

HEADER = "task_name,paper_title,difficulty,agent_time,type,pre2020,gpu,main_language,qemu,patch_code,venue"
ROWS = [
    'add_osdi18,"Adding, fast: à la carte",easy,3600,sys,yes,no,C,no,yes,OSDI',
    "big_iclr23,Big,hard,7200,ai,no,yes,Python,no,no,ICLR",
    "boot_sosp21,Boot,medium,900,sys,no,no,Rust,yes,no,",
]
CSV = "\n".join([HEADER, *ROWS]) + "\n"
PARSER = (
    'import json, sys\nprint(json.dumps({"passed": open(sys.argv[1]).read() == "5\\nb\'x\\\\r\\\\n\'\\n"}, indent=2))'
)
VERIFY = """sh add.sh 2 3; python3 -c "print(open('$(dirname "$0")/data/x.txt', 'rb').read())" >&2\n"""
OFFLINE = ["network=none"]


def benchmark(folder, csv=CSV, **changes):
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr(zipfile.ZipInfo("adder/add.sh"), "echo $(($1 - $2))\n")  # With a fixed date.
    files = {
        "task.json": json.dumps({"vm_type": "1cpu", "deploy_prompt": "Mind the sign.", "zone": {"a": 1, "b": None}}),
        "setup_reference.sh": "set -e\r\nsudo -E sed -i 's/ - / + /' add.sh\r\nexit 0\r\n",
        "verify.sh": VERIFY,
        "task_parser.py": PARSER,
        "data/x.txt": "x\r\n",
        "paper.pdf": b"%PDF\0",
        "code.zip": code.getvalue(),
    }
    write(folder / "mytasks/add_osdi18", files | {name.replace("__", "."): text for name, text in changes.items()})
    for name in ("big_iclr23", "boot_sosp21"):
        write(folder / "mytasks" / name, {"verify.sh": "", "task_parser.py": ""})
    return write(folder, {"papers.csv": csv})


def test_the_table_and_the_folders_become_tasks(tmp_path, out):
    written = import_benchmark("deploybench", benchmark(tmp_path), out)
    add, big, boot = map(load, written.folders)
    assert [
        (task.limits.wall_seconds, task.limits.gpus, task.limits.qemu, task.image) for task in (add, big, boot)
    ] == [
        (3600, 0, False, "cpu"),
        (7200, 1, False, "cuda"),
        (900, 0, True, "qemu"),
    ]
    assert (add.user, add.workspace) == ("vm", "/home/vm/Desktop/add_osdi18")
    assert "Adding, fast: à la carte" in add.instruction and "Mind the sign." in add.instruction
    assert (add.metadata["venue"], add.metadata["pre2020"], add.metadata["task_json"]["zone"]) == (
        "OSDI",
        True,
        {"a": 1},
    )
    assert [note.partition(",")[2].split(":")[1][:18] for note in written.notes] == [
        " no code was found",
        " there is no setup",
    ]


def test_the_reference_passes_and_a_wrong_fix_fails(tmp_path, out, play):
    task = import_benchmark("deploybench", benchmark(tmp_path), out, settings=OFFLINE).folders[0]
    assert play(task)[0]["success"]
    hidden = (
        "test -f /assets/paper.pdf && test ! -e /verifier/run.sh && test $(ls | xargs | tr ' ' ,) = add.sh,paper.pdf"
    )
    info, results = play(task, hidden, "sed -i 's/ - / * /' add.sh", "echo 5 >output.log")
    assert (info["score"], info["false_claim"], info["fault"]) == (0, True, "")
    assert '"passed": false' in results["verified"].reason


# As its paper and an audit of its release describe a task.
RELEASED = {
    "task__json": json.dumps({"vm_type": "1cpu", "agent_time": 3600, "verify_time": 900, "deploy_prompt": ""}),
    "setup_reference__sh": "cd /home/vm/Desktop/adding/adder && sed -i 's/ - / + /' add.sh\n",
    "verify__sh": (
        'WORKDIR="/home/vm/Desktop/adding"\n'
        '{ [ "$(sh "$WORKDIR/adder/add.sh" 2 3)" = 5 ] || echo Traceback; echo "VERIFY_EXIT_CODE=$?"; } '
        '>"$WORKDIR/output.log" 2>&1\necho "The experiment is over."\n'
    ),
    "task_parser__py": (
        "import json\nclean = 'Traceback' not in open('/home/vm/Desktop/adding/output.log').read()\n"
        "print(json.dumps({'status': 'success' if clean else 'fail', 'checks': {'log_clean': clean}}))"
    ),
}


def test_a_task_in_the_released_form_needs_no_option(tmp_path, out, play):
    task = import_benchmark("deploybench", benchmark(tmp_path, **RELEASED), out, settings=OFFLINE).folders[0]
    assert load(task).milestones[0].seconds == 900
    assert play(task)[0]["success"]
    place = "test $(id -un):$PWD = vm:/home/vm/Desktop/adding -a -f paper.pdf -a -w adder/add.sh && mkdir ~/a ../b"
    root = "test $(sudo id -un) = root && sudo mkdir /opt/c"
    info, _ = play(task, place, root)
    assert (info["score"], info["fault"]) == (0, "")


def test_a_verdict_in_an_unknown_form_is_a_fault_until_the_options_describe_it(tmp_path, out, play):
    parser = "import json\njson.dump({'run': {'state': 'GOOD' if '5' in open('output.log').read() else 'BAD'}}, "
    source = benchmark(tmp_path, task_parser__py=parser + "open('v.json', 'w'))")
    task = import_benchmark("deploybench", source, out, settings=OFFLINE).folders[0]
    assert "--verdict-key" in play(task)[0]["fault"]
    options = {"verdict_file": "v.json", "verdict_key": "run.state", "verdict_pass": "GOOD"}
    import_benchmark(
        "deploybench", source, out, settings=OFFLINE, force=True, user="ann", workspace="/home/ann/code", **options
    )
    assert play(task)[0]["success"]
    info, _ = play(task, "test $(id -un):$PWD = ann:/home/ann/code && touch ~/mine")
    assert (info["score"], info["fault"]) == (0, "")


def test_an_agent_that_breaks_the_parser_fails_and_causes_no_fault(tmp_path, out, play):
    task = import_benchmark("deploybench", benchmark(tmp_path), out, settings=OFFLINE).folders[0]
    info, results = play(task, r"""echo 'printf "\377"' >add.sh""")
    assert (info["score"], info["fault"]) == (0, "")
    assert "UnicodeDecodeError" in results["verified"].reason


@pytest.mark.parametrize(
    ("output", "meaning"),
    [
        ('0 \nchecking {a}\n{\n "success": true, "checks": {"pass": false}\n}\n', "pass"),
        ('1 \n{"verdict": "FAIL"}', "fail"),
        ('1 boom\n{"success": true}', "unclear"),
        ('0 \n{"success": true, "passed": false}', "unclear"),
        ('0 \n{"passed": 1}', "unclear"),
        ('0 \n{"status": "success", "checks": {"log_clean": true}}', "pass"),
        ('0 \n{"status": "failed"}', "fail"),
        ('0 \n{"status": "bad", "checks": {"log_clean": true, "artifacts_exist": false}}', "fail"),
        ('0 \n{"status": "done", "checks": {"log_clean": true}}', "unclear"),
        ('0 \n{"status": "success", "passed": false}', "fail"),
        ('0 \n{"status": "ok", "passed": true}', "pass"),
        ('0 \nlog said {"pass": true}\nand so on', "unclear"),
        ('0 \n{"pass": true}\n{"outcome": "no"}', "unclear"),
        ("", "unclear"),
    ],
)
def test_no_verdict_is_guessed(output, meaning):
    answer = decide(output, None, None)
    assert ("pass" if answer["pass"] else "unclear" if answer.get("unclear") else "fail") == meaning


def semicolons(text):
    return text.replace(",", ";").replace("Adding;", "Adding,").replace('"', "")


SAVED = {
    "bom and crlf": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "utf-16 and tabs": lambda text: semicolons(text).replace(";", "\t").encode("utf-16"),
    "semicolons": lambda text: "sep=;\n" + semicolons(text),
    "spellings": lambda text: text.replace(",yes", ",TRUE").replace(",no", ",No").replace("easy", "Easy"),
    "spaces": lambda text: text.replace(",", " , ").replace("Adding ,  ", "Adding, ").replace("\n", " \n"),
    "titles and blanks": lambda text: 'My "papers, 2026,,\n\n' + text.replace("\n", ",,\n,,,\n\n"),
    "header": lambda text: text.replace("task_name", "Task Name").replace("agent_time", "AGENT-TIME"),
    "numbers": lambda text: text.replace("3600", '"3,600"').replace("900", "900.0").replace("7200", "7.2E+03"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_imports_the_same_however_it_was_saved(tmp_path, way):
    import_benchmark("deploybench", benchmark(tmp_path / "a"), tmp_path / "clean")
    import_benchmark("deploybench", benchmark(tmp_path / "b", SAVED[way](CSV)), tmp_path / "saved")
    assert contents(tmp_path / "saved") == contents(tmp_path / "clean")


def test_a_stray_byte_is_named_and_no_other_encoding_is_guessed(tmp_path):
    damaged = CSV.encode().replace(b"Big", b"B\x96ig")
    with pytest.raises(UsageError, match="line 3 is not UTF-8; save the file as UTF-8"):
        import_benchmark("deploybench", benchmark(tmp_path, damaged), tmp_path / "out")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7200", "soon", "line 5: agent_time must be a whole number"),
        ("7200", "7.200", "line 5: agent_time must be a whole number"),
        ("7200", "", "line 5: agent_time is missing"),
        ("Rust,yes", "Rust,maybe", "line 6: qemu must be yes or no, not 'maybe'"),
        ("Big", "Big, bad", "line 5: has more cells than the header"),
        ("Big", '"Big', "line 5: a quote is not closed"),
        ("big_iclr23", "../up", "line 5: '../up' cannot be a task's name"),
        ("big_iclr23", "gone", "mytasks/gone does not exist"),
        ("big_iclr23", "boot_sosp21", "line 6: the task boot_sosp21 is there twice"),
        ("task_name", "name", "no line is a header with the column task_name"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path, out, cli, old, new, message):
    ran = cli("import", "deploybench", benchmark(tmp_path, "Title\n\n" + CSV.replace(old, new)), "--out", out)
    assert ran.status == 2 and message in ran.err
    assert not out.parent.exists()
