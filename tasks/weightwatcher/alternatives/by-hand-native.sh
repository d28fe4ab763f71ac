# Optimised native code, with the duplicate variables merged by the linker, in another place.
./configure -q
mkdir -p /opt/ww && cd /opt/ww
ls /workspace/src/*.c /workspace/src/*/*.c | xargs -P2 -n7 gcc -c -w -O1 -march=native -DHAVE_CONFIG_H -I/workspace
gcc *.o -Wl,--allow-multiple-definition -lm -o ww
export PATH=/opt/ww:$PATH
cd /workspace
