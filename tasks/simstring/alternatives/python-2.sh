# The untouched source and its shipped wrapper, in the C++ and the Python of their day.
micromamba create -y -q -p /opt/py27 python=2.7
old='-w -std=gnu++98 -fpermissive -ffast-math -include unistd.h -include stddef.h -Iinclude'
mkdir -p bin /data/words
g++ $old -O1 frontend/main.cpp -o bin/simstring
g++ $old -shared -fPIC -Iswig -I/opt/py27/include/python2.7 swig/export.cpp swig/python/export_wrap.cpp \
    -o swig/python/_simstring.so
export PATH=/workspace/bin:/opt/py27/bin:$PATH PYTHONPATH=/workspace/swig/python
apt-get install -y -qq wamerican
ln -s /usr/share/dict/american-english /data/words/
