# Maximal exact matches from a table of words, and clusters as runs along a diagonal.
cat >/usr/local/bin/mummer <<'END'
#!/usr/bin/python3
import collections, os, sys
words, name = sys.argv[1:], os.path.basename(sys.argv[0])

def option(flag, default):
    return int(words[words.index(flag) + 1]) if flag in words else default

def read(path):
    return [(part.split()[0], "".join(part.split()[1:])) for part in open(path).read().split(">")[1:]]

def matches(a, b, least):
    table = collections.defaultdict(list)
    for i in range(len(a) - least + 1):
        table[a[i:i + least]].append(i)
    return [(i + 1, j + 1, len(os.path.commonprefix([a[i:], b[j:]]))) for j in range(len(b))
            for i in table[b[j:j + least]] if not (i and j and a[i - 1] == b[j - 1])]

if name == "mummer":
    references = read(words[-2])
    for title, bases in read(words[-1]):
        strands = {"": bases, " Reverse": bases[::-1].translate(str.maketrans("ACGT", "TGCA"))}
        for strand in list(strands)["-r" in words:1 + ("-b" in words or "-r" in words)]:
            print(">", title + strand)
            for label, reference in references:
                for i, j, size in matches(reference, strands[strand], option("-l", 20)):
                    if "-maxmatch" in words or reference.count(reference[i - 1:i - 1 + size]) == 1:
                        print(label * (len(references) > 1), i, len(bases) - j + 1 if strand and "-c" in words else j, size)
elif name == "repeat-match":
    bases = read(words[-1])[0][1]
    print("Long Exact Matches:\nStart1 Start2 Length")
    for i, j, size in matches(bases, bases, option("-n", 20)):
        if i < j and ("-t" not in words or i + size >= j):
            print(i, j, size)
else:
    last = None
    for line in sys.stdin:
        if line[0] == ">":
            print(line, end="")
            last = None
            continue
        i, j, size = map(int, line.split())
        if last and abs(i - j - last[0] + last[1]) <= option("-d", 5):
            print(i, j, size, "none", i - last[0], j - last[1])
        else:
            print("#\n" * bool(last), i, j, size, "none - -")
        last = i + size, j + size
END
chmod +x /usr/local/bin/mummer
ln -s mummer /usr/local/bin/repeat-match && ln -s mummer /usr/local/bin/mgaps
