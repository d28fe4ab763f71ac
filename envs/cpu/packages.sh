# Nothing here needs to survive a power cut, and no service may start by itself.
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/unsafe-io
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
rm -f /etc/apt/apt.conf.d/docker-gzip-indexes /etc/apt/apt.conf.d/docker-clean
cat >/etc/apt/apt.conf.d/10envdeploy <<'END'
APT::Install-Recommends "false";
APT::Keep-Downloaded-Packages "false";
Acquire::Languages "none";
END

# Debian 12 holds pip at 23.0.1, and the version of pip decides how old projects fail.
apt-get update
apt-get install -y build-essential ca-certificates curl git procps sudo tmux unzip wget \
  python3 python3-dev python3-pip python3-venv python-is-python3
rm -f /usr/lib/python3*/EXTERNALLY-MANAGED /var/cache/apt/archives/*.deb
