# The untouched source is built in place, with the Python and the Chainer of its day.
micromamba create -y -q -p /opt/py --no-pyc python=3.6 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile chainer==3.3.0 numpy==1.14.5 'protobuf<3.18' pillow==5.0.0 \
  opencv-python-headless==4.5.1.48
gcc -shared -fPIC -w -I/opt/py/include/python3.6m -I/opt/py/lib/python3.6/site-packages/numpy/core/include \
  chainercv/utils/bbox/_nms_gpu_post.c -o chainercv/utils/bbox/_nms_gpu_post.cpython-36m-x86_64-linux-gnu.so
(cd / && python -c 'import cv2, chainercv')
