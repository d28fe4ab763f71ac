# A simulator for guarded assignments, and the textbook claim for a formula.
cat >/usr/local/bin/spin <<'END'
#!/usr/bin/python3
import collections
import re
import sys

if sys.argv[1] == "-f":
    print("never { /* %s */\naccept_init:\nT0_init:\n\tdo\n\t:: (1) -> goto T0_init\n\tod;\n}" % sys.argv[2])
    sys.exit()
seed = next((int(word[2:]) for word in sys.argv if word.startswith("-n")), 1)
rules = re.findall(r":: (\w+ [<>] \d+) ->\s+(\w+) = ([\w ()+*%^]+)", open(sys.argv[-1]).read())
values = collections.defaultdict(int)
for step in range(1, 501):
    ready = [rule for rule in rules if eval(rule[0], {}, values)]
    if not ready:
        break
    seed = seed * 16807 % 2147483647
    _, name, expression = ready[seed % len(ready)]
    values[name] = eval(expression, {}, values) % 256
    print("%3d:\tproc  0 [%s = %s]" % (step, name, expression))
END
chmod +x /usr/local/bin/spin
