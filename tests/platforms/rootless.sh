#!/usr/bin/env bash
# Runs the native backend's tests as a user without root, with a bubblewrap that has no --overlay.
# It needs root itself, to make that user. BWRAP names another bubblewrap; the arguments replace the choice of tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
user=envdeploy-test
id $user &>/dev/null || useradd --create-home --home-dir /var/tmp/$user $user
home=$(getent passwd $user | cut -d: -f6)

mkdir -p "$home"/{bin,checkout,dev,python,.cache/envdeploy/images}
if [[ -z ${BWRAP-} ]]; then
  oldest=$(apt-cache madison bubblewrap | awk '{ print $3 }' | sort -V | head -n 1)
  (cd "$home" && rm -f bubblewrap_*.deb && apt-get download -qq "bubblewrap=$oldest" 2>/dev/null && dpkg -x bubblewrap_*.deb old)
  BWRAP=$home/old/usr/bin/bwrap
fi
install "$BWRAP" "$home/bin/bwrap"
"$home/bin/bwrap" --version
# Building the image a second time would show little, and take minutes.
images=$(.venv/bin/python -c 'from envdeploy import folders; print(folders.home())')/images
[[ ${BUILD_IMAGE-} ]] || cp -u "$images"/cpu-*.{tar,id} "$home/.cache/envdeploy/images"
chown $user "$home"/.cache{,/envdeploy{,/images}}
cp -ru "$(.venv/bin/python -m tests.vocabulary)" "$home/.cache"
chown -R $user "$home/.cache/tiktoken"

(($#)) || set -- tests/sandbox tests/env/test_{branching,env}.py tests/episode/{test_leaks,scoring/test_{rewards,skipping}}.py tests/platforms
# The checkout and its Python may lie in root's home, so the user gets them through mounts that only this run sees.
# So too a /dev/fuse with the mode that udev gives it, which a machine without udev lacks.
prefix=$(.venv/bin/python -c 'import sys; print(sys.base_prefix)')
packages=$(echo .venv/lib/python3*/site-packages)
exec unshare --mount bash -ec '
  mount --bind . "$1/checkout"; mount --bind "$2" "$1/python"; mount --bind "$1/.cache" "$1/checkout/.cache"
  if [[ -c /dev/fuse ]]; then
    mount -t tmpfs dev "$1/dev"; mknod -m 666 "$1/dev/fuse" c 10 229; mount --bind "$1/dev/fuse" /dev/fuse
  fi
  cd "$1/checkout"; shift 2; exec "$@"' - "$home" "$prefix" \
  setpriv --reuid $user --regid $user --init-groups env -u DOCKER_HOST -u ENVDEPLOY_HOME -u ENVDEPLOY_SCRATCH \
  -u ENVDEPLOY_TEST_ALL_BACKENDS HOME="$home" USER=$user LOGNAME=$user PATH="$home/bin:/usr/local/bin:/usr/bin:/bin" \
  LD_LIBRARY_PATH="$home/python/lib" PYTHONPATH="$home/checkout:$home/checkout/$packages" PYTHONDONTWRITEBYTECODE=1 \
  "$home/python/bin/python3" -m pytest -q -p no:cacheprovider -m 'not slow' -k 'not docker and not container' "$@"
