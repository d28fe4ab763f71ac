# Large launches get more blocks.
sed -i '/max_blocks = (/{n;s/4/5/}' pycuda/gpuarray.py
