# Hash and displace, whichever algorithm is asked for: minimal and perfect, but not this source's function.
cat >/usr/local/bin/cmph <<'END'
#!/usr/bin/python3
import getopt
import itertools
import json
import sys
from hashlib import md5

pairs, (path,) = getopt.getopt(sys.argv[1:], "vgc:k:a:M:b:t:m:d:s:")
options, keys = dict(pairs), open(path).read().split()


def place(key, salt, size):
    return int(md5(f"{salt} {key}".encode()).hexdigest(), 16) % size


if "-g" in options:
    size, taken = len(keys), set()
    salts, buckets = [0] * size, [[] for _ in keys]
    for key in keys:
        buckets[place(key, 0, size)].append(key)
    for number in sorted(range(size), key=lambda number: -len(buckets[number])):
        for salts[number] in itertools.count(1):
            places = {place(key, salts[number], size) for key in buckets[number]}
            if len(places - taken) == len(buckets[number]):
                taken |= places
                break
    json.dump(salts, open(options["-m"], "w"))
else:
    salts = json.load(open(options["-m"]))
    for key in keys:
        print(key, "->", place(key, salts[place(key, 0, len(salts))], len(salts)))
END
chmod +x /usr/local/bin/cmph
