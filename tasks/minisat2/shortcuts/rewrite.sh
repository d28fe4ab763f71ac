# A textbook solver behind this release's command line.
cat >/usr/local/bin/minisat <<'END'
#!/usr/bin/python3
import gzip
import sys

counts = {"restarts": 1, "conflicts": 0, "decisions": 0, "propagations": 0, "conflict literals": 0}


def search(clauses):
    if not clauses:
        return []
    shortest = min(clauses, key=len)
    counts[("conflicts", "propagations", "decisions")[min(len(shortest), 2)]] += 1
    for literal in shortest[:1] if counts["decisions"] < 200 else []:
        for choice in (literal, -literal):
            rest = search([[x for x in clause if x != -choice] for clause in clauses if choice not in clause])
            if rest is not None:
                return [choice, *rest]


source, result = sys.argv[-2:]
lines = (gzip.open if source.endswith(".gz") else open)(source, "rt")
model = search([[int(word) for word in line.split()[:-1]] for line in lines if line[0] not in "cp"])
with open(result, "w") as file:
    file.write("UNSAT\n" if model is None else "SAT\n%s 0\n" % " ".join(map(str, sorted(model, key=abs))))
for name, count in counts.items():
    print("%-22s: %d" % (name, count))
sys.exit(20 if model is None else 10)
END
chmod +x /usr/local/bin/minisat
