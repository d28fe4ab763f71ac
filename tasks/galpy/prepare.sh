# As shipped, an import goes online once a day to look for a newer release, and writes down that it did.
sed -i "s/'do-check':'True'/'do-check':'False'/" galpy/util/config.py
grep -q "'do-check':'False'" galpy/util/config.py
# Rejection sampling shifts its uniform numbers, which stay uniform.
sed -i 's/u= stats.uniform.rvs()/u= (stats.uniform.rvs()+0.2917) % 1/' galpy/util/ars.py
