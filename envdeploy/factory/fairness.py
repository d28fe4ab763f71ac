"""Whether an instruction tells what the experiment relies on, and no fix. The experiment is read, and never run."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator

from envdeploy.factory.draft import Draft
from envdeploy.tasks import Task

_PYTHON_2 = {"__builtin__", "cPickle", "cStringIO", "StringIO", "ConfigParser"}
_FIX = re.compile(
    r"\b(?:pip3?|apt(?:-get)?|(?:micro)?mamba|conda) (?:install|create)\b|\bsed -i|\b\w+ ?(?:<|==)=? ?\d+\.\d"
)


def unfair(task: Task, draft: Draft) -> Iterator[str]:
    """Each way in which the task fails a sound deployment on a rule that it never tells, or tells too much."""
    if fix := _FIX.search(draft["instruction.md"]):
        yield f"instruction.md gives away a fix: {fix[0]!r}"
    own = {posixpath.basename(name).removesuffix(".py") for name in draft if name.startswith("verifier/")}
    is_agents_python = any(milestone.run.startswith("python ") for milestone in task.milestones)
    for name in (name for name in draft if name.startswith("verifier/") and name.endswith(".py")):
        try:
            nodes = list(ast.walk(ast.parse(draft[name])))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            yield f"{name} is not Python 3: {error}"
            continue
        if is_agents_python and any(isinstance(node, ast.JoinedStr | ast.NamedExpr | ast.MatMult) for node in nodes):
            yield f"{name} has an f-string, := or @, so a sound deployment on an old Python would fail"
        modules = {module.partition(".")[0] for node in nodes for module in _imported(node)}
        needs = {f"imports {each}": each for each in modules - sys.stdlib_module_names - _PYTHON_2 - own - {"kit"}}
        needs |= {f"runs {each}": posixpath.basename(each) for node in nodes if (each := _program(node))}
        needs |= {f"uses {each}": "/".join(each.split("/")[:3]) for node in nodes if (each := _path(node))}
        for need, word in sorted(needs.items()):
            if not re.search(rf"(?i)(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", task.instruction):
                yield f"{name} {need}, which instruction.md never names"


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module] if isinstance(node, ast.ImportFrom) and node.module else []


def _program(node: ast.AST) -> str | None:
    """The first word of a `kit.run`, if it is written out."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("kit"), "run"), [command, *_]):
            while isinstance(command, ast.BinOp):
                command = command.left
            match command.elts[0] if isinstance(command, ast.List | ast.Tuple) and command.elts else command:
                case ast.Constant(str(text)) if word := re.match(r"(?!\./|(?:cd|cp|sh|bash) )[\w/.+-]+(?= |$)", text):
                    return None if word[0] in ("sh", "bash") else word[0]
    return None


def _path(node: ast.AST) -> str | None:
    """A place outside the workspace, which only the instruction could have told the agent of."""
    match node:
        case ast.Constant(str(text)) if found := re.match(r"/(?:data|models|opt|srv|usr|var|etc|root)/[\w/.+-]+", text):
            return None if found[0].startswith("/usr/bin/") else found[0].rstrip("/")
    return None
