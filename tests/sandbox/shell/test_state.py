import random

from envdeploy.sandbox.control.output import Capture
from envdeploy.sandbox.shell.state import ShellState


def test_any_exported_value_survives_a_new_shell(start):
    rng = random.Random(0)
    letters = "\"'\\$`\n\t\x01\x1b\x1e\x7f é😀\udcff!*=a0"
    values = {f"V{number}": "".join(rng.choices(letters, k=rng.choice([0, 1, 5, 30, 7000]))) for number in range(60)}
    for locale in ("C", "C.UTF-8"):
        shell = start()
        shell.out(ShellState("/tmp", {"LC_ALL": locale, **values}).script())
        shell.run("exit", 5)
        shell.out(":")
        assert shell.state.cwd == "/tmp"
        assert {name: value for name, value in shell.state.variables.items() if name in values} == values


def test_a_capture_keeps_both_ends_and_counts_the_rest():
    rng = random.Random(0)
    for _ in range(300):
        capture, pieces = Capture(10), [rng.randbytes(rng.randrange(30)) for _ in range(rng.randrange(6))]
        for piece in pieces:
            capture.add(piece)
        whole, output = b"".join(pieces), capture.output()
        expected = (whole, b"", 0) if len(whole) <= 20 else (whole[:10], whole[-10:], len(whole) - 20)
        assert (output.head, output.tail, output.omitted) == expected
