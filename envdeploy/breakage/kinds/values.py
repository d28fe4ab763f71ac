"""Wrong values with no crash, only in functions whose own examples show the right ones."""

import ast
import warnings
from collections.abc import Iterator

from envdeploy.breakage.damage import Damage, splice
from envdeploy.breakage.inventory import File, Inventory
from envdeploy.breakage.kinds import hosts, symptoms

_SLIPS = {"+": "-", "-": "+", "*": "+", "/": "*", "+=": "-=", "-=": "+=", "<": ">", ">": "<", "==": "!=", "!=": "=="}
_PER_FUNCTION = 3
# An example that raises is no wrong value, and does not say what the right one is.
_EXAMPLES = """\
import doctest, importlib, sys
module = importlib.import_module({module!r})
runner, said = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS), []
for test in doctest.DocTestFinder().find(module.{name}, globs=dict(vars(module))):
    runner.run(test, out=said.append)
sys.exit(bool(said) and "Exception raised" not in "".join(said))
"""


def wrong_value(inventory: Inventory) -> Iterator[Damage]:
    for file in hosts.own_modules(inventory, 200):
        if ">>>" not in file.text or not (module := symptoms.module_name(file, inventory)):
            continue
        for name, function in _with_examples(file):
            for line, column, right in list(_operators(function, file.text.split("\n")))[-_PER_FUNCTION:]:
                at = sum(len(text) + 1 for text in file.text.split("\n")[: line - 1]) + column
                wrong = _SLIPS[right]
                mending = rf"{line}s|^\(.\{{{column}\}}\){hosts.pattern(wrong)}|\1{right}|"
                yield Damage(
                    target=f"{wrong} for {right} in {module}.{name}, at {line}:{column}",
                    edits=splice(file.copies, [(at, at + len(right), wrong)]),
                    repair=f"LC_ALL=C {hosts.sed(mending, file.copies)}",
                    symptom=symptoms.python(_EXAMPLES.format(module=module, name=name)),
                )


def _with_examples(file: File) -> Iterator[tuple[str, ast.FunctionDef]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(file.text.encode("latin-1")).body
    except (SyntaxError, ValueError):
        return
    scopes = [("", body), *((f"{node.name}.", node.body) for node in body if isinstance(node, ast.ClassDef))]
    for prefix, nodes in scopes:
        for node in nodes:
            if isinstance(node, ast.FunctionDef) and ">>>" in (ast.get_docstring(node) or ""):
                yield prefix + node.name, node


def _operators(function: ast.FunctionDef, lines: list[str]) -> Iterator[tuple[int, int, str]]:
    for node in ast.walk(function):
        match node:
            case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) | ast.Compare(left, _, [right]):
                if left.end_lineno == right.lineno:
                    between = lines[right.lineno - 1][left.end_col_offset : right.col_offset]
                    if (operator := between.strip(" ()")) in _SLIPS:
                        yield right.lineno, (left.end_col_offset or 0) + between.index(operator), operator
