# The program is written for GNU awk, and the machine has another awk.
apt-get install -y -qq --no-install-recommends gawk
