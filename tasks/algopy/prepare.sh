# The rays of the interpolation get another length, which its matrix undoes.
sed -i 's/return (Gamma, rays)/return (Gamma \/ 0.7319**deg, rays * 0.7319)/' algopy/exact_interpolation.py
