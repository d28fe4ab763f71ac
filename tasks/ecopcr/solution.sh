make -j2 -C src CFLAGS='-O0 -w -fcommon' ecoPCR ecofind
# The formatter is in Python 2.
micromamba create -y -q -p /opt/py python=2.7
export PATH=/opt/py/bin:$PATH
