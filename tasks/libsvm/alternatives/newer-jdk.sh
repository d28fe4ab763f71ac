# Java 21 prints doubles by another algorithm, and no longer compiles for Java 7.
micromamba create -y -q -p /opt/jdk openjdk=21 m4
export PATH=/opt/jdk/bin:$PATH JAVA_TOOL_OPTIONS='-Duser.language=de -Duser.country=DE'
make -C java JAVAC_FLAGS=
