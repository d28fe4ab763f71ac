"""Invented lexicons are compared exactly. In English, lines are sorted and unnumbered, as rare senses tie in rank."""

import os
import re

import kit

NOUNS = "bird boat bread bridge camera castle cloud finger flower guitar hammer island knife ladder river shoe"
VERBS = "bake borrow climb dance explain freeze gather listen melt paint repair sing swim teach whisper"
ADJECTIVES = "brave cheap early fertile honest humble loud narrow polite rare shallow tame visible wise"
INFLECTED = "geese mice children oxen knives cacti teeth wolves sang swam taught froze brought dancing ladders"
FREQUENT = "house water school night door table street letter window music"


def lexicon(draw):
    """Writes and grinds a tree of nouns with parts and a tree of verbs, and returns their words."""
    nouns = [draw.text(5) + "o" + letter + "a" for letter in "bcdfghjklmnpqrtv"]
    verbs = [draw.text(5) + "u" + letter + "o" for letter in "bcdfghjk"]
    lines = ["{ %s, (the top) }" % nouns[0]]
    for place, noun in enumerate(nouns[1:], 1):
        part = " %s,#p" % nouns[place - 1] if place > 2 and draw.integer(0, 1) else ""
        parent = nouns[draw.integer(0, max(0, place - 2))]
        lines.append("{ %s, %sn, %s,@%s (a kind of %s) }" % (noun, noun, parent, part, draw.text(draw.integer(3, 20))))
    kit.write("noun.animal", "\n".join(lines) + "\n")
    lines = []
    for place, verb in enumerate(verbs):
        parent = " %s,@" % draw.choice(verbs[:place]) if place else ""
        lines.append("{ %s,%s frames: %d (to %s) }" % (verb, parent, draw.integer(1, 30), draw.text(9)))
    kit.write("verb.motion", "\n".join(lines) + "\n")
    kit.run(["grind", "-i", "noun.animal", "verb.motion"])
    return nouns, verbs


def wn(word, *options, prefix=()):
    """Its exit code counts the senses."""
    return kit.run([*prefix, "wn", word, *options], codes=range(256))


def english(word, *options):
    lines = [re.sub(r"^\d+\. |Sense \d+|#\d+", "", line.strip()) for line in wn(word, *options).splitlines()]
    lines = sorted(line for line in lines if line)
    return [word, len(lines), kit.digest(lines)]


@kit.feature("grind")
def database_files(draw):
    lexicon(draw)
    names = "data.noun", "data.verb", "index.noun", "index.verb", "index.sense"
    return {name: [len(kit.read(name)), kit.digest(kit.read(name))] for name in names}


@kit.feature("small")
def invented_words(draw):
    nouns, verbs = lexicon(draw)
    # The search opens all these files, and cannot cope with an empty one.
    others = [name for part in ("adj", "adv") for name in ("data." + part, "index." + part, part + ".exc")]
    for name in [*others, "noun.exc", "verb.exc", "sents.vrb", "sentidx.vrb", "cntlist.rev"]:
        kit.write(name, "".join("q%d q\n" % number for number in range(10)))
    prefix = "env", "WNSEARCHDIR=" + os.getcwd()
    searches = [(nouns[0], "-treen"), (nouns[9], "-hypen", "-g"), (nouns[7], "-coorn", "-holon"), (verbs[5], "-hypev")]
    found = [wn(*search, "-o", prefix=prefix) for search in searches]
    return [[text.count("\n"), kit.digest(text)] for text in found]


@kit.feature("english")
def relations(draw):
    return [
        english(draw.choice(NOUNS.split()), "-hypen", "-g"),
        english(draw.choice(NOUNS.split()), "-hypon", "-meron"),
        english(draw.choice(VERBS.split()), "-framv", "-deriv"),
        english(draw.choice(ADJECTIVES.split()), "-antsa"),
    ]


@kit.feature("english")
def morphology(draw):
    return [english(word, "-over") for word in draw.shuffled(INFLECTED.split())[:3]]


@kit.feature("english")
def frequent_senses_first(draw):
    return [
        [word, re.findall(r"(?m)^\d+\. \((\d+)\)", wn(word, "-over"))] for word in draw.shuffled(FREQUENT.split())[:2]
    ]
