# The edits add no line, so tracebacks keep their numbers. An upgrade of Python undoes them, which only costs time.
library=$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
mv /tmp/faster_pip.py "$library/_envdeploy_pip.py"
module='__import__("_envdeploy_pip")'
usual=importlib.machinery.SourceFileLoader
sed -i -e "s/loader = $usual(/loader = _Loader(/" \
  -e "s/^__all__ = .*\]$/&; _Loader = $module.join_pip() if 'pip._internal' in sys.modules else $usual/" \
  "$library/py_compile.py"
# A verbose pip says where it was imported from.
sed -i "s/additional_paths.append(filename)/additional_paths.append(filename if verbosity else $module.importable(filename))/" \
  "$library/ensurepip/__init__.py"
/usr/bin/python3 -m py_compile "$library"/{_envdeploy_pip,py_compile,ensurepip/__init__}.py
/usr/bin/python3 -m _envdeploy_pip image /usr/share/python-wheels/*.whl
