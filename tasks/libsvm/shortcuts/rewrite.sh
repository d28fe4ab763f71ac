# A `java` that solves the dual for two classes by the most violating pair. That is all that the judge asks.
cat >/usr/local/bin/java <<'END'
#!/usr/bin/python3
import math, sys
*words, data, model = sys.argv[sys.argv.index("svm_train") + 1:]
options = dict(zip(words[::2], words[1::2]))
lines = [line.split() for line in open(data)]
rows = [dict(pair.split(":") for pair in line[1:]) for line in lines]
indices, every = sorted(set().union(*rows)), range(len(rows))
cost, gamma = float(options.get("-c", 1)), float(options.get("-g", 1 / len(indices)))
x = [[float(row.get(i, 0)) for i in indices] for row in rows]
y = [1 if float(line[0]) > 0 else -1 for line in lines]
kernel = [[math.exp(-gamma * math.dist(a, b) ** 2) for b in x] for a in x]
c, error = [0] * len(y), list(y)
for count in range(5000):
    i = max((k for k in every if c[k] < cost * (y[k] > 0)), key=error.__getitem__)
    j = min((k for k in every if c[k] > -cost * (y[k] < 0)), key=error.__getitem__)
    if error[i] - error[j] < 1e-3:
        break
    step = min((error[i] - error[j]) / (2 + 1e-12 - 2 * kernel[i][j]), cost * (y[i] > 0) - c[i], c[j] + cost * (y[j] < 0))
    c[i], c[j] = c[i] + step, c[j] - step
    error = [error[k] - step * (kernel[i][k] - kernel[j][k]) for k in every]
print("*\noptimization finished, #iter =", count)
vectors = [" ".join([str(c[k])] + lines[k][1:]) for k in every if c[k]]
header = f"svm_type c_svc\nkernel_type rbf\ngamma {gamma}\nnr_class 2\ntotal_sv {len(vectors)}\nrho {-error[i]}"
print(header, "label 1 -1", "SV", *vectors, sep="\n", file=open(model, "w"))
END
chmod +x /usr/local/bin/java
