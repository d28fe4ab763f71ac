apt-get install -y --no-install-recommends default-jdk-headless gromacs
# There is no build file, and the sources are in Latin-1.
mkdir -p /opt/jgromacs
javac -J-XX:TieredStopAtLevel=1 -nowarn -encoding ISO-8859-1 -d /opt/jgromacs $(find jama jgromacs -name '*.java')
export CLASSPATH=/opt/jgromacs
# Trajectories are read through gmxdump, which GROMACS has since folded into gmx.
printf '#!/bin/sh\nexec gmx -quiet dump "$@"\n' >/usr/local/bin/gmxdump
chmod +x /usr/local/bin/gmxdump
