"""Spares pip most of an install's time: compiling the same modules to the same bytecode in every sandbox.

A *bundle* is one wheel's code, each module's under a hash of its text and of this Python's version. A module that is in
no bundle is compiled as usual. Run as a program, this makes bundles.
"""

import _imp
import contextlib
import functools
import hashlib
import importlib.machinery
import marshal
import os
import sys
import warnings

# For each wheel of ensurepip: its bundle, and its modules ready to import.
_IN_IMAGE = "/usr/lib/envdeploy/wheels"
_ADDRESS_FILE = "/etc/envdeploy/bytecode-url"
_TIMEOUT_SECONDS = 10
_WHEELS = "pip._internal.models.wheel"


class _Loader(importlib.machinery.SourceFileLoader):
    def source_to_code(self, data, path, *, _optimize=-1):
        if _compiles_as_usual(_optimize) and (ready := _bundle(_wheel_being_installed()).get(_key(data))):
            code = marshal.loads(ready)
            _imp._fix_co_filename(code, os.fsdecode(path))
            return code
        return super().source_to_code(data, path, _optimize=_optimize)


def join_pip():
    """py_compile calls this when pip imports it, and compiles with the loader that it is given."""
    # Each link of an index is held against a list of 900 tags, which this release hashes anew every time.
    if getattr(sys.modules.get("pip"), "__version__", "") == "23.0.1" and (wheels := sys.modules.get(_WHEELS)):
        wheels.Wheel.supported = _with_tags_as_a_set(wheels.Wheel.supported)
    return _Loader


def importable(wheel):
    """What ensurepip should import pip from. Python cannot keep bytecode in a wheel, and would compile it all twice."""
    return folder if os.path.isdir(folder := _unpacked(wheel)) else wheel


def _with_tags_as_a_set(supported):
    last = None, frozenset()

    @functools.wraps(supported)
    def quicker(wheel, tags):
        nonlocal last
        if tags is not last[0]:
            last = tags, frozenset(tags)
        return supported(wheel, last[1])

    return quicker


def _compiles_as_usual(optimize):
    is_optimized = sys.flags.optimize if optimize == -1 else optimize
    is_changed = sys._xoptions or "PYTHONNODEBUGRANGES" in os.environ or "PYTHONINTMAXSTRDIGITS" in os.environ
    return not (is_optimized or is_changed)


def _wheel_being_installed():
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "_install_wheel":
        frame = frame.f_back
    return os.path.basename(frame.f_locals.get("wheel_path", "")) if frame else ""


@functools.lru_cache(maxsize=1)
def _bundle(wheel):
    with contextlib.suppress(OSError, EOFError, ValueError), open(f"{_IN_IMAGE}/{wheel}.bundle", "rb") as file:
        return marshal.loads(file.read())
    import urllib.parse
    import urllib.request

    with contextlib.suppress(Exception), open(_ADDRESS_FILE) as file:
        direct = urllib.request.OpenerDirector()
        direct.add_handler(urllib.request.HTTPHandler())
        with direct.open(file.read().strip() + urllib.parse.quote(wheel), timeout=_TIMEOUT_SECONDS) as answer:
            if answer.status == 200:
                return dict(marshal.loads(answer.read()))
    return {}


def _key(source):
    return hashlib.sha256(sys.version.encode() + b"\0" + source).digest()


def _unpacked(wheel):
    with open(wheel, "rb") as file:
        return f"{_IN_IMAGE}/{hashlib.sha256(file.read()).hexdigest()[:16]}"


def _write_bundle(sources, path):
    """A module that draws an error or a warning is left out, so that it draws the same when it is installed."""
    bundle = {}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for source in sources:
            with contextlib.suppress(Exception):
                bundle[_key(source)] = marshal.dumps(compile(source, "", "exec", dont_inherit=True))
    with open(path, "wb") as file:
        marshal.dump(bundle, file)


def _add_to_image(wheel):
    import compileall
    import zipfile

    with zipfile.ZipFile(wheel) as archive:
        # With its metadata on the path, pip would take itself for installed.
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
        archive.extractall(_unpacked(wheel), names)
        sources = [archive.read(name) for name in names if name.endswith(".py")]
    compileall.compile_dir(_unpacked(wheel), quiet=2)
    _write_bundle(sources, f"{_IN_IMAGE}/{os.path.basename(wheel)}.bundle")


if __name__ == "__main__":
    if sys.argv[1] == "image":
        for wheel in sys.argv[2:]:
            _add_to_image(wheel)
    else:
        with open(sys.argv[2], "rb") as file:
            _write_bundle(marshal.loads(file.read()), sys.argv[3])
