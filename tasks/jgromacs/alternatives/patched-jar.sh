# Sources recoded and taught today's GROMACS command, in double precision, and packed into a jar.
apt-get install -y --no-install-recommends default-jdk-headless gromacs
for file in $(find jgromacs -name '*.java'); do
  iconv -f latin1 -t ascii -c "$file" >/tmp/recoded; cp /tmp/recoded "$file"
done
sed -i 's/"gmxdump -f "/"gmx_d dump -f "/' jgromacs/io/IOData.java
javac -J-XX:TieredStopAtLevel=1 -nowarn --release 8 -d /tmp/classes $(find jama jgromacs -name '*.java')
jar cf /opt/jgromacs.jar -C /tmp/classes .
export CLASSPATH=/opt/jgromacs.jar
