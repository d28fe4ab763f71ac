sed -i 's/np\.float\b/np.float64/' emcee/ptsampler.py
pip install 'numpy<2' --editable .
export PYTHONSAFEPATH=1 PYTHONWARNINGS=error PYTHONOPTIMIZE=1
