"""What a README takes for granted: sudo, conda, tar, ~/.bashrc, and the apply_patch that models type."""

import json
import shlex
from pathlib import Path

import pytest

from envdeploy.sandbox.shell import agent
from tests.episode.terminal import Terminal
from tests.tasks.sources.test_sources import commit
from tests.toy_task import FILES, TOML, write_task

pytestmark = pytest.mark.timeout(600)

CASES = Path(__file__).parents[3] / "shared" / "cases" / "machine.json"
ONLINE = TOML.replace('"none"', '"packages"')
ADD = "*** Begin Patch\n*** Add File: {}\n+{}\n*** End Patch"


@pytest.fixture(scope="module")
def terminal(toy, backend):
    made = Terminal(toy, backend, 60)
    yield made
    made.env.close()


@pytest.fixture
def fresh(terminal):
    return terminal.reset()


@pytest.fixture
def machine(tmp_path, backend):
    made = []

    def make(toml=TOML, prepare=""):
        files = FILES | ({"prepare.sh": prepare} if prepare else {})
        made.append(Terminal(write_task(tmp_path / f"task{len(made)}", toml, files), backend, 500))
        return made[-1].reset()

    yield make
    for each in made:
        each.env.close()


def by_make(command):
    """The command as the recipe of a Makefile."""
    return f"printf 'all:\\n\\t@%s\\n' {shlex.quote(command.replace('$', '$$'))} >/tmp/Makefile; make -f /tmp/Makefile"


def test_tar_unpacks_an_archive_of_any_owner(fresh):
    fresh("echo rows >data; tar --owner=412345 --group=70001 -czf data.tgz data; rm data")
    for command in ("tar xzf data.tgz", by_make("tar -xpf data.tgz"), "sudo tar xf data.tgz"):
        assert fresh.result(f"{command} && cat data && rm data") == ("rows\n", "", 0)


def test_apply_patch_works_wherever_a_command_does(fresh):
    heredoc = f"apply_patch <<'EOF'\n{ADD.format('new/a.ini', 'a = $1')}\nEOF"
    assert fresh.result(f"mkdir sub; cd sub; {heredoc}\ncat new/a.ini") == ("created new/a.ini\na = $1\n", "", 0)
    fresh(f"apply_patch {shlex.quote(ADD.format('../b', 'b'))}", f"echo '{ADD.format('/tmp/c', 'c')}' >/tmp/patch")
    assert fresh(by_make("PYTHONHOME=/nowhere apply_patch </tmp/patch"), "cat ../b /tmp/c")["stdout"] == "b\nc\n"
    moved = (
        "*** Begin Patch\n*** Update File: add.sh\n*** Move to: sum.sh\n@@\n-echo $(($1 - $2))\n+echo 5\n*** End Patch"
    )
    assert fresh(f"cd ..; chmod +x add.sh; apply_patch '{moved}'", "./sum.sh; ls add.sh")["stdout"] == "5\n"


def test_apply_patch_changes_all_or_nothing_and_says_why(fresh):
    half = ADD.format("new/a", "a").replace("*** End", "*** Add File: /proc/b\n+b\n*** End")
    misfit = "*** Begin Patch\n*** Update File: add.sh\n@@\n-absent\n+b\n*** End Patch"
    for arguments, reason in ((f"'{half}'", "not applied"), (f"'{misfit}'", "add.sh"), ("", "usage")):
        stdout, stderr, code = fresh.result(f"apply_patch {arguments}")
        assert (stdout, code) == ("", 1) and reason in stderr and "Traceback" not in stderr
    assert fresh("ls")["stdout"] == "README.md\nadd.sh\n"


def test_a_reopened_shell_takes_up_bashrc_and_one_that_died_keeps_its_values(fresh):
    lines = "export PATH=/opt/solver:$PATH MODE=bashrc; cd /; solve() { echo $MODE $PWD ${PATH%%:*}; }"
    assert fresh(f"echo '{lines}' >>~/.bashrc", "exec bash", "solve")["stdout"] == "bashrc /workspace /opt/solver\n"
    fresh("export MODE=agent PATH=/venv:$PATH", "set -e; false")
    assert fresh.result("solve") == ("agent /workspace /venv\n", "", 0)


@pytest.mark.slow_on_docker
def test_a_fork_has_the_functions_of_bashrc_and_only_the_variables_of_its_original(fresh):
    fresh("export A=agent; echo 'export A=bashrc B=bashrc; show() { echo $A $B; }' >>~/.bashrc")
    with fresh.env.unwrapped.fork() as fork:
        assert fork.step("show")[0]["stdout"] == "agent\n"


@pytest.mark.slow_on_docker
def test_an_images_bashrc_is_read_once_and_its_exports_reach_the_checks(machine):
    bashrc = "[[ $- == *i* ]] || return\necho banner; echo read >>/tmp/count; export MODE=fast; alias rm='rm -i'"
    toml = TOML.replace("sh /verifier/mode.sh", "echo $MODE >mode.txt; sh /verifier/mode.sh")
    shell = machine(toml, f"echo {shlex.quote(bashrc)} >~/.bashrc")
    assert shell.env.unwrapped.verify().milestones == ("configured",)
    shell.env.unwrapped.snapshot()
    assert shell.result("cat /tmp/count; rm /tmp/count") == ("read\n", "", 0)


@pytest.mark.slow_on_docker
@pytest.mark.parametrize("line", ["exit", "exec sleep 900", "sleep 900", "set -e; false"])
def test_a_bashrc_that_never_ends_well_is_left_out(fresh, line, monkeypatch):
    monkeypatch.setattr(agent, "_STARTUP_SECONDS", 0.5)
    assert "~/.bashrc ended the shell" in fresh(f"export A=1; echo '{line}' >~/.bashrc; exit")["stderr"]
    assert fresh("echo $A; pgrep -c sleep")["stdout"] == "1\n0\n"


@pytest.mark.slow_on_docker
def test_sudo_gives_root_to_a_user_whom_sudoers_allow(machine):
    prepare = "useradd -m -G sudo vm; echo '%sudo ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/vm"
    toml = 'user = "vm"\n' + ONLINE.replace("sh /verifier/mode.sh", "sudo sh /verifier/mode.sh")
    shell = machine(toml, prepare)
    script = "id -un; sudo id -un; sudo -Hu nobody -- id -un; echo in | sudo -E tee /etc/made; stat -c %U /etc/made"
    assert shell.result(by_make(script)) == ("vm\nroot\nnobody\nin\nroot\n", "", 0)
    assert shell.result("sudo -v && sudo A=1 printenv A SUDO_USER; sudo sh -c 'exit 3'") == ("1\nvm\n", "", 3)
    names = "PIP_INDEX_URL https_proxy SSL_CERT_FILE HF_ENDPOINT DEBIAN_FRONTEND"
    assert shell.result(f"sudo printenv {names}") == shell.result(f"printenv {names}")
    assert shell("sudo grep CapEff /proc/self/status")["stdout"] == "CapEff:\t00000000000404fb\n"
    shell("echo fast >mode.txt")
    assert shell.env.unwrapped.verify().milestones == ("configured",)


@pytest.mark.slow_on_docker
@pytest.mark.parametrize("rule", ["", "vm ALL=(ALL) ALL", "vm ALL=(ALL) NOPASSWD: /usr/bin/apt-get"])
def test_any_other_user_has_no_way_to_root(machine, rule):
    shell = machine(f'user = "vm"\n{TOML}', f"useradd -m vm; echo '{rule}' >/etc/sudoers.d/vm")
    seen = shell("sudo id; setpriv --reuid=0 id; touch /etc/made && echo made; grep CapPrm /proc/self/status")
    assert seen["stdout"] == f"CapPrm:\t{0:016}\n"


@pytest.mark.slow_on_docker
def test_apt_and_pip_need_no_yes(machine):
    shell = machine(ONLINE)
    seen = shell("sudo apt-get remove unzip && ! type unzip")  # Asks as `install` does, with no download.
    assert seen["exit_code"] == 0, seen["stdout"]
    shell("cd /usr/local/lib/python3*/dist-packages; mkdir toy-1.dist-info; cd toy-1.dist-info")
    shell("printf 'Name: toy\\nVersion: 1\\n' >METADATA; echo toy-1.dist-info/METADATA,, >RECORD; cd /")
    seen = shell("pip uninstall toy")
    assert "Successfully uninstalled" in seen["stdout"], seen


@pytest.mark.slow_on_docker
def test_a_port_can_clone_a_shallow_repository_as_pip_does(machine):
    shell = machine(f'releases = "latest"\nas_of = 2025-01-01\nallow_hosts = ["git.example.org"]\n{ONLINE}')
    again = "git -c user.name=a -c user.email=a@example.org commit -qm work --allow-empty"
    shell(f"git init -q; git add .; {again}; {again}; git clone -q --depth 1 file://$PWD /tmp/tip")
    seen = shell("timeout -s KILL 20 git clone -q --filter=blob:none file:///tmp/tip /tmp/copy; ls /tmp/copy")
    assert "add.sh" in seen["stdout"]


@pytest.mark.slow_on_docker
def test_a_workspace_from_git_can_be_cloned_as_pip_does(machine, tmp_path):
    commit(tmp_path / "study", {"a": "old"})
    source = f'git = "{tmp_path}/study"\ncommit = "{commit(tmp_path / "study", {"a": "new"})}"'
    shell = machine('allow_hosts = ["git.example.org"]\n' + ONLINE.replace('path = "source"', source))
    seen = shell("timeout -s KILL 20 git clone -q --filter=blob:none file://$PWD /tmp/copy; cat /tmp/copy/a")
    assert seen["stdout"] == "new"

    shell("git init -q /tmp/whole; cd /tmp/whole; git config uploadpack.allowFilter true; echo lazy >a; git add a")
    shell("git -c user.name=a -c user.email=a@example.org commit -qm work")
    shell("git clone -q --no-checkout --filter=blob:none file://$PWD /tmp/part; cd /tmp/part")
    assert shell("git rev-list --objects --missing=print HEAD | grep -c '^?'; git show HEAD:a")["stdout"] == "1\nlazy\n"


def test_conda_is_there_and_python_is_debians(fresh):
    show = "command -v python"
    assert fresh.result(f"{show}; conda activate base; {show}; conda deactivate; {show}")[0].split() == [
        "/usr/bin/python",
        "/opt/conda/bin/python",
        "/usr/bin/python",
    ]


@pytest.mark.slow
def test_conda_does_what_readmes_ask(machine):
    shell = machine(ONLINE)
    file = "name: study\nchannels: [defaults]\ndependencies:\n- python=3.10\n- pip\n- pip: [six]\n"
    inside = "python -c 'import six, sys; print(sys.prefix)'"
    seen = shell(f"echo '{file}' >environment.yml; conda env create -f environment.yml")
    assert seen["exit_code"] == 0 and "conda-pypi" not in seen["stdout"] + seen["stderr"]
    for command in (
        f"conda run -n study {inside}",
        f"(conda activate study; {inside})",
        f'bash -ec "source activate study; {inside}"',
        "bash -c " + shlex.quote(f'eval "$(conda shell.bash hook)"; conda activate study; {inside}'),
        by_make(f". $(conda info --base)/etc/profile.d/conda.sh && conda activate study && {inside}"),
    ):
        assert shell.result(command) == ("/opt/conda/envs/study\n", "", 0), command
    # The oldest Python that apply_patch promises to work with.
    patched = shell(f"/opt/conda/envs/study/bin/python -IS /usr/local/bin/apply_patch '{ADD.format('a', 'a')}'")
    assert patched["stdout"] == "created a\n"
    for command in (
        "conda config --set channel_priority flexible && conda create -n bare zlib",
        "echo 'dependencies: [zlib, xz]' >more.yml; conda env update -n bare -f more.yml",
        "mamba create -n other zlib && mamba activate other && conda install lz4-c && mamba install zstd",
        "ls /opt/conda/envs/{bare/bin/xz,other/bin/{lz4,zstd}}",
        "conda init && exec bash",
        f"conda activate study && {inside}",
    ):
        seen = shell(command)
        assert seen["exit_code"] == 0, (command, seen["stderr"])


@pytest.mark.slow
def test_a_user_has_conda_and_sudo_installs_through_the_cache(machine):
    shell = machine(f'user = "vm"\n{ONLINE}', "useradd -m vm; echo 'vm ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/vm")
    assert shell.result(by_make("sudo apt-get install -y -qq bc >/dev/null && echo 6*7 | bc"))[0] == "42\n"
    seen = shell("conda create -qn own zlib >/dev/null && conda activate own && mamba install -q xz && type -P xz")
    assert seen["stdout"].endswith("envs/own/bin/xz\n"), seen["stderr"]


@pytest.mark.slow
@pytest.mark.skipif(not CASES.exists(), reason="needs ../shared")
@pytest.mark.parametrize("case", json.loads(CASES.read_text()) if CASES.exists() else [], ids=lambda case: case["name"])
def test_the_shared_cases(machine, case):
    seen = machine(ONLINE)(*case["steps"])
    assert case["expect"] in seen["stdout"], seen["stderr"]
