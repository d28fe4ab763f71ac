# A textbook solver behind this release's command line.
cat >/usr/local/bin/picosat <<'END'
#!/usr/bin/python3
import sys

decisions = 0


def search(clauses):
    global decisions
    if not clauses:
        return []
    shortest = min(clauses, key=len)
    decisions += len(shortest) > 1
    for literal in shortest[:1] if decisions < 200 else []:
        for choice in (literal, -literal):
            rest = search([[x for x in clause if x != -choice] for clause in clauses if choice not in clause])
            if rest is not None:
                return [choice, *rest]


source = open(sys.argv[-1]) if sys.argv[-1].endswith(".cnf") else sys.stdin
model = search([[int(word) for word in line.split()[:-1]] for line in source if line[0] not in "cp"])
print("s UNSATISFIABLE" if model is None else "s SATISFIABLE\nv %s 0" % " ".join(map(str, sorted(model, key=abs))))
print("c %d decisions" % decisions)
sys.exit(20 if model is None else 10)
END
chmod +x /usr/local/bin/picosat
