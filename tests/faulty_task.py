"""A task whose judge can never tell, so that its check is a fault which quotes something hidden."""

from tests.toy_task import write_task

HIDDEN = "hidden-canary"
TOML = f"""\
format = 1
network = "none"
verify = "live"

[[milestones]]
name = "judged"
stage = "setup"
run = "true"
judge = '''echo '{{"pass": false, "unclear": true, "reason": "{HIDDEN}"}}' '''
"""


def write_faulty(folder):
    return write_task(folder / "faulty", TOML)
