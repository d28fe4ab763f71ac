# The source stays as it is, and the settings come from a file of our own.
apt-get install -y -qq --no-install-recommends libconfig-inifiles-perl
mkdir -p /opt/nls
cp -r data /opt/nls
printf '[predictnls]\npkgdatadir=/opt/nls\ndebug=0\n' > /opt/nls/settings
export PREDICTNLSCONF=/opt/nls/settings
