# Neither the README nor configure mentions this module.
apt-get install -y -qq --no-install-recommends libconfig-inifiles-perl
# The scripts and their settings hold placeholders, which are filled in only for installed copies.
sed -i 's|__pkgdatadir__|/workspace|g' predictnls grep_NLS_update.pl predictnlsrc.default
