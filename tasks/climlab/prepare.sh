# A column starts from another arbitrary profile of temperature.
sed -i 's/np.linspace(200., 288.-10., num_lev)/np.linspace(206.37, 288.-12.81, num_lev)/' climlab/domain/initial.py
