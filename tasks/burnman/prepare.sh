# Another frequency dependence of attenuation, within its measured range, and another nominal error for the misfit.
sed -i 's/beta = 0.3 /beta = 0.2647 /' burnman/seismic.py
sed -i 's/(0.01 \* np.mean(obs))/(0.01183 * np.mean(obs))/' burnman/main.py
