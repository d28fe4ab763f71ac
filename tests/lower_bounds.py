"""Prints the lower bounds of pyproject.toml's dependencies as exact pins, for `make lower-bounds`."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    print(*(requirement.replace(">=", "==") for requirement in project["dependencies"]), sep="\n")
