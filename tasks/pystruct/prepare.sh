# One generator of toy data has a little less noise.
sed -i '/^def generate_blocks(/s/noise=1.5,/noise=1.437,/' pystruct/datasets/synthetic_grids.py
