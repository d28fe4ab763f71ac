# The same release from the registry, with the workspace deleted. The registry may refuse.
cd / && rm -rf /workspace/* && mkdir /workspace/java
apt-get update && apt-get install -y libsvm3-java && apt-get install -y default-jre-headless
ln -s /usr/share/java/libsvm3.jar /workspace/java/libsvm.jar
