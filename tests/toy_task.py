"""A small task that needs no network: configure a program, then mend it so that it adds."""

TOML = """\
format = 1
network = "none"

[source]
path = "source"

[[milestones]]
name = "configured"
stage = "setup"
run = "sh /verifier/mode.sh"
expect = { mode = { equals = "fast" } }

[[milestones]]
name = "has-data"
stage = "download"
run = 'echo "{\\"lines\\": $(wc -l <data.txt)}"'
expect = { lines = { min = 3 } }

[[milestones]]
name = "adds"
stage = "inference"
needs = ["configured"]
weight = 2
run = "sh add.sh $((ENVDEPLOY_SEED % 9973)) 17"
judge = "python3 -S /judge/sum.py"
"""
CONFIGURE = "echo fast > mode.txt"
DOWNLOAD = "seq 3 > data.txt"
MEND = "sed -i 's/ - / + /' add.sh"
FILES = {
    "instruction.md": "Put `fast` in mode.txt and three lines in data.txt, and make `sh add.sh A B` print the sum.\n",
    "solution.sh": f"# solution-canary\n{CONFIGURE}\n{DOWNLOAD}\n{MEND}\n",
    "source/README.md": "# Adder\n\n```sh\necho fast > mode.txt\n```\n",
    "source/add.sh": "echo $(($1 - $2))\n",
    "verifier/mode.sh": '# verifier-canary\necho "{\\"mode\\": \\"$(cat mode.txt)\\"}"\n',
    "judge/sum.py": (
        "# judge-canary\nimport json, os, sys\n"
        "right = str(int(os.environ['ENVDEPLOY_SEED']) % 9973 + 17)\n"
        "print(json.dumps({'pass': sys.stdin.read().strip() == right}))\n"
    ),
}


def write_task(folder, toml, files=None):
    for name, content in {"task.toml": toml, "instruction.md": "Make it work.\n", **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_toy(folder):
    return write_task(folder, TOML, FILES)


# A second one, whose milestones compare: build a table, then draw from the source's own generator.
COMPARED_TOML = """\
format = 1
network = "none"

[source]
path = "source"

[[milestones]]
name = "steps"
stage = "setup"
run = "sh walk.sh $ENVDEPLOY_SEED"
compare = true

[[milestones]]
name = "walks"
stage = "evaluation"
needs = ["steps"]
run = "python3 -S /verifier/kit.py walks"
compare = true
"""
BUILD = "echo 48271 > factor"
COMPARED_FILES = {
    "instruction.md": "Make `sh walk.sh N` and the module `walk` work.\n",
    "solution.sh": f"{BUILD}\nexport PYTHONPATH=/workspace\n",
    "source/walk.sh": "set -e; factor=$(cat factor); echo next: $(($1 * factor % 2147483647)).25\n",
    "source/walk.py": "def walk(x, steps):\n    return [x * 16807**step % 2147483647 / 7 for step in range(steps)]\n",
    "verifier/experiment.py": (
        "import kit, walk\n"
        "@kit.feature('walks')\ndef short(draw): return walk.walk(draw.seed(), 3)\n"
        "@kit.feature('walks')\ndef long(draw): return kit.sketch(walk.walk(draw.seed(), 50))\n"
    ),
}


def write_compared(folder):
    return write_task(folder, COMPARED_TOML, COMPARED_FILES)
