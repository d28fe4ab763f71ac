# The scripts import the package beside their folder, which is not on their path.
export PYTHONPATH=/workspace
python -m compileall -q morfessor
mkdir -p /data/german
cd /tmp
apt-get download wngerman
dpkg -x wngerman_*.deb wngerman
cp wngerman/usr/share/dict/ngerman /data/german/words.txt
cd /workspace
