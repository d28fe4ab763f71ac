from envdeploy.authoring.stubs import FileListing, plan_stubs, removal_scripts

SITE = "/opt/venv/lib/python3.11/site-packages"


def test_a_package_that_is_installed_under_another_name_is_stubbed_and_its_dependency_is_not():
    source = {"/workspace/src/__init__.py", "/workspace/src/model.py"}
    installed = {f"{SITE}/my_tool/__init__.py", f"{SITE}/my_tool/model.py"}
    after = FileListing(frozenset({*source, *installed, f"{SITE}/numpy/model.py"}), frozenset())
    plan = plan_stubs(FileListing(frozenset(source), frozenset()), after, "/workspace", ["My-Tool"])
    assert plan.keys() == source | installed


def test_a_removed_module_takes_its_compiled_form_along():
    assert list(removal_scripts({"/w/own.py": "", "/w/run": ""})) == ["rm -f -- /w/own.py /w/run /w/own.pyc"]
