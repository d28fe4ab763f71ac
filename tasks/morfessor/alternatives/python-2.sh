micromamba create -y -q -p /opt/py27 python=2.7
export PATH=/opt/py27/bin:$PATH
cp -r morfessor /opt/py27/lib/python2.7/site-packages/
python -c 'import morfessor'
mkdir -p /data/german
(cd /tmp && apt-get download wngerman && dpkg -x wngerman_*.deb /)
ln -s /usr/share/dict/ngerman /data/german/words.txt
