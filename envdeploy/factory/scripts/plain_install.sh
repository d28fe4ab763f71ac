# What anyone would type first, in the topmost folder that can be built, without reading or mending anything.
built=$(find . -maxdepth 3 \( -name setup.py -o -name pyproject.toml -o -name requirements.txt -o -name DESCRIPTION \
  -o -name CMakeLists.txt -o -name configure -o -iname makefile -o -name go.mod -o -name build.xml \) \
  -printf '%d %h\n' | sort -n | head -n 1 | cut -d ' ' -f 2-)
cd "${built:-.}" || true
if [ -f setup.py ] || [ -f pyproject.toml ]; then
  pip install --no-compile "${pins[@]}" .
elif [ -f DESCRIPTION ]; then
  apt-get install -y r-base-dev && R CMD INSTALL .
elif [ -f configure ]; then
  bash configure && make -j2 && make install
elif [ -f CMakeLists.txt ]; then
  apt-get install -y cmake && cmake -B plain && make -C plain -j2 && make -C plain install
elif [ -f go.mod ]; then
  apt-get install -y golang-go && GOBIN=/usr/local/bin go install ./...
elif [ -f build.xml ]; then
  apt-get install -y ant default-jdk-headless && ant
elif [ -f requirements.txt ]; then
  pip install --no-compile "${pins[@]}" -r requirements.txt
else
  make && make install
fi
ldconfig
export PATH=$PATH:$PWD:$PWD/bin:$PWD/src:$PWD/plain:/workspace:/workspace/bin
