# Other default shapes for two windows.
sed -i 's/def window_kaiser(N, beta=8.6/def window_kaiser(N, beta=8.1373/
  s/def window_gaussian(N, alpha=2.5/def window_gaussian(N, alpha=2.6419/' src/spectrum/window.py
