# conda-forge's conda and mamba. Their base is not activated, so `python` stays Debian's.
root=/opt/conda
[ ! -e $root ] || exit 0 # An exported Dockerfile may be given a base that has its own.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if ! HOME=$work MAMBA_ROOT_PREFIX=$work micromamba create -qy -p $root --override-channels -c conda-forge conda mamba pip; then
  rm -rf $root
  echo "conda-forge cannot be reached, so this image has no conda."
  exit
fi

cat >$root/.condarc <<'END'
channels: [conda-forge]
auto_update_conda: false
notify_outdated_conda: false
number_channel_notices: 0
plugins: {conda_pypi_pip_warning: false} # An advertisement, at each new environment
END
# mamba and micromamba read this one too. They would take the end of their input for a no.
mkdir -p /etc/conda/condarc.d $root/envs
cat >/etc/conda/condarc.d/image.yml <<'END'
always_yes: true
envs_dirs: [/opt/conda/envs, ~/.conda/envs]
END

ln -s $root/bin/conda /usr/local/bin/conda
cat >/usr/local/bin/mamba <<'END'
#!/bin/sh
MAMBA_ROOT_PREFIX=/opt/conda exec /opt/conda/bin/mamba "$@"
END
chmod +x /usr/local/bin/mamba

# `source` looks on the PATH first, where this must not hide a venv's own file.
cat >/usr/local/bin/activate <<'END'
if [ -f ./activate ] && [ "$PWD" != /usr/local/bin ]; then
  . ./activate
else
  . /opt/conda/etc/profile.d/conda.sh && conda activate "$@"
fi
END
echo '. /opt/conda/etc/profile.d/conda.sh && conda deactivate' >/usr/local/bin/deactivate

# conda's own functions are read at first use, since that starts programs and exports variables.
cat >/etc/profile.d/conda.sh <<'END'
conda() { . /opt/conda/etc/profile.d/conda.sh && conda "$@"; }
mamba() {
  case ${1-} in
    activate | deactivate) conda "$@" ;;
    *) /usr/local/bin/mamba "$@" ;;
  esac
}
END
sed -i '1i . /etc/profile.d/conda.sh' /etc/bash.bashrc

rm -f $root/lib/python3.*/*.orig
# Or the first call in every episode would compile conda.
$root/bin/python -m compileall -qq $root/lib/python3.*/site-packages/conda* || :
HOME=$work conda info >/dev/null
