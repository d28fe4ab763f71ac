# Optimised for this processor, built in another folder, with the BSD C shell and links on the default path.
apt-get update && apt-get install -y csh
cp -r /workspace /opt/mummer && cd /opt/mummer
perl -pi -e 's/defined \((%\$\w+)\)/scalar(keys $1)/' scripts/mummerplot.pl
make install CFLAGS='-O2 -march=native' CXXFLAGS='-O2 -march=native'
find /opt/mummer -maxdepth 1 -type f -executable -exec ln -s -t /usr/local/bin {} +
