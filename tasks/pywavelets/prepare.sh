# Other default ways to extend a signal past its ends. Each inverse has the default of its forward transform.
sed -i -E "/^def wavedec2\(/,$ s/'sym'/'cpd'/" pywt/multilevel.py
sed -i -E "/^def wave(dec|rec)\(/,/^def wavedec2/ s/'sym'/'sp1'/" pywt/multilevel.py
sed -i "s/wavelet, mode='sym', maxlevel/wavelet, mode='ppd', maxlevel/" pywt/wavelet_packets.py
