"""Circuits and dumps are made before any SAT solver runs, and each model that is asked for is the only one."""

import kit

WORDS = ("add", "sub", "mul", "and", "or", "xor", "udiv", "urem", "sdiv", "nand")


class Btor:
    def __init__(self):
        self.lines = []

    def __call__(self, *words):
        self.lines.append(" ".join(map(str, (len(self.lines) + 1, *words))) + "\n")
        return len(self.lines)

    def file(self):
        return kit.write("formula.btor", "".join(self.lines))


def circuit(draw, width, steps):
    node = Btor()
    pool = [node("var", width, name) for name in "abc"] + [node("constd", width, draw.integer(3, 2**width - 2))]
    for _ in range(steps):
        pool.append(node(draw.choice(WORDS), width, pool[-1], draw.choice(pool[:-1]) * draw.choice((1, -1))))
    choice = node("cond", width, node(draw.choice(("ult", "slt")), 1, pool[0], pool[-2]), pool[-1], pool[1])
    total = node("add", width, choice, node("var", width, "d"))
    node("root", 1, node("eq", 1, total, node("var", width, "e")))
    return node.file()


def synthesised(path, *options):
    kit.run(["synthebtor", *options, path, "circuit.aig"])
    text = kit.read("circuit.aig")
    return text.partition("\n")[0], kit.digest(text)


def solve(path, *options):
    return sorted(kit.run(["boolector", "-d", *options, path], codes=(10, 20)).splitlines())


def dump(path, option="-de"):
    text = kit.run(["boolector", "-rwl1", option, path])
    return text.count("\n"), kit.digest(text)


@kit.feature("circuits")
def random_words(draw):
    return [synthesised(circuit(draw, width, 8)) for width in (7, 9, 12)]


@kit.feature("circuits")
def merged_and_raw(draw):
    path = circuit(draw, 8, 10)
    return synthesised(path, "-m"), synthesised(path, "-rwl0")


@kit.feature("vectors")
def inverts_a_hash(draw):
    """Every step can be undone, so exactly one input gives the wanted output."""
    found = []
    for width in (8, 10):
        node = Btor()
        word = node("var", width, "x")
        for _ in range(2):
            word = node("mul", width, word, node("constd", width, 2 * draw.integer(1, 2 ** (width - 1) - 1) + 1))
            high = node("concat", width, node("zero", 3), node("slice", width - 3, word, width - 1, 3))
            word = node("add", width, node("xor", width, word, high), node("constd", width, draw.integer(1, 200)))
        node("root", 1, node("eq", 1, word, node("constd", width, draw.integer(1, 250))))
        found.append([solve(node.file(), "-m"), dump(node.file())])
    return found


@kit.feature("vectors")
def factors(draw):
    low, high = sorted(draw.shuffled((131, 137, 139, 149, 151, 157, 163, 167, 173, 179, 181, 191, 193))[:2])
    found = []
    for product in (low * high, draw.choice((10007, 10009, 10037))):
        text = f"""(set-logic QF_BV) (declare-fun p () (_ BitVec 8)) (declare-fun q () (_ BitVec 8))
        (assert (bvult p q))
        (assert (= (bvmul ((_ zero_extend 8) p) ((_ zero_extend 8) q)) (_ bv{product} 16))) (check-sat) (exit)
        """
        found.append(solve(kit.write("formula.smt2", text), "-m"))
    return found


@kit.feature("vectors")
def rewritten(draw):
    path = circuit(draw, 8, 25)
    return dump(path), dump(path, "-ds")


@kit.feature("arrays")
def follows_pointers(draw):
    """A permutation is written to memory, and the solver walks it backwards."""
    node = Btor()
    memory, start = node("array", 4, 4), node("var", 4, "start")
    for place, value in enumerate(draw.shuffled(range(16))):
        memory = node("write", 4, 4, memory, node("constd", 4, place), node("constd", 4, value))
    word = start
    for _ in range(3):
        word = node("add", 4, node("read", 4, memory, word), node("constd", 4, draw.integer(0, 15)))
    node("root", 1, node("eq", 1, word, node("constd", 4, draw.integer(0, 15))))
    return [line for line in solve(node.file(), "-m") if "[" not in line], dump(node.file())


@kit.feature("arrays")
def order_of_writes(draw):
    """Writes may be reordered only if their places are known to differ."""
    found = []
    for apart in draw.shuffled((True, False, True, False)):
        node = Btor()
        memory, base = node("array", 8, 5), node("var", 5)
        places = [node("add", 5, base, node("constd", 5, step)) for step in draw.shuffled(range(1, 32))[:3]]
        places += [base if apart else node("var", 5)]
        writes, ends = [(place, node("var", 8)) for place in places], []
        for order in (writes, writes[::-1]):
            ends.append(memory)
            for place, value in order:
                ends[-1] = node("write", 8, 5, ends[-1], place, value)
        node("root", 1, node("ne", 1, *ends))
        found.append([solve(node.file()), dump(node.file())])
    return found
