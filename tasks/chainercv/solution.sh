pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# The last Chainer needs pkg_resources and an old NumPy. The shipped C is too old for this Python.
uv pip install -q 'setuptools<70' wheel numpy==1.23.5 'cython<3' opencv-python-headless==4.7.0.72
rm chainercv/utils/bbox/_nms_gpu_post.c
# NumPy dropped asscalar, and Chainer its class of pooling.
sed -i 's/np.asscalar(cuda.to_cpu(scale))/cuda.to_cpu(scale).item()/' chainercv/links/model/faster_rcnn/*_chain.py
sed -i -e 's/^import numpy as np/import types\n&/' \
  -e 's/F.MaxPooling2D(2, 2)/types.SimpleNamespace(kh=2, kw=2, sy=2, sx=2, ph=0, pw=0)/' \
  -e 's/return p.apply((x,))\[0\]/y, p.indexes = F.max_pooling_2d(x, 2, 2, return_indices=True); return y/' \
  chainercv/links/model/segnet/segnet_basic.py
CFLAGS=-O0 uv pip install -q --no-build-isolation chainer==7.8.1 numpy==1.23.5 .
(cd / && python -c 'import chainercv')
