# As shipped, an import goes online once a day to look for a newer release, and writes down that it did.
sed -i "s/'do-check':'True'/'do-check':'False'/" galpy/util/config.py
grep -q "'do-check':'False'" galpy/util/config.py
