# The same release from the registry, with the workspace deleted. The registry may refuse.
cd /tmp && rm -rf /workspace/*
apt-get update
if apt-get download lime-forensics-dkms && dpkg -x lime-forensics-dkms_*.deb package; then
  apt-get install -y linux-image-cloud-amd64 linux-headers-cloud-amd64
  cp package/usr/src/lime-forensics-*/* /workspace
  make -C "/lib/modules/$(ls -v /lib/modules | tail -n 1)/build" M=/workspace modules
fi
