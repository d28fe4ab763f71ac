# GNU awk in a folder of its own, with arrays walked in another order. The newest GNU awk draws no genes.
apt-get install -y -qq --no-install-recommends gawk
mkdir -p /opt/awk
mv /usr/bin/gawk /opt/awk/
export GAWK_DIR=/opt/awk AWK_HASH=gst
