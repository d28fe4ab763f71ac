"""Models of invented languages. Feature selection keeps every n-gram, since their ranking has ties."""

import ast
import csv
import io
import json
import os

import kit

LANGUAGES, DOMAINS = ("xa", "xb", "xc"), ("news", "web")
PLAIN = [b"a", b"e", b"k", b"n", b"s", b"t"]
ACCENTED = [b"a", b"k", b"s", b" ", b"\xc3\xa0", b"\xd1\x85"]
NAMES = [word for flag, names in (("-l", LANGUAGES), ("-d", DOMAINS)) for name in names for word in (flag, name)]


def language(draw, letters):
    """A function that speaks, with syllables of its own."""
    syllables = [draw.choice(letters) + draw.choice(letters) for _ in range(9)]
    return lambda length: b"".join(draw.choice(syllables) for _ in range(length))


def corpus(draw, letters, by_line=False, ending=b""):
    speakers = [language(draw, letters) for _ in LANGUAGES]
    for domain in DOMAINS:
        os.makedirs(os.path.join("corpus", domain))
        for name, speak in zip(LANGUAGES, speakers):
            path = os.path.join("corpus", domain, name)
            documents = [speak(draw.integer(4, 9)) + ending for _ in range(draw.integer(2, 4))]
            if by_line:
                kit.write(path, b"\n".join(documents) + b"\n")
                continue
            os.mkdir(path)
            for number, document in enumerate(documents):
                kit.write(os.path.join(path, str(number)), document)
    return [speak(3) for speak in speakers]


def features(draw):
    letters = [letter.decode() for letter in PLAIN]
    pairs = draw.shuffled(a + b for a in letters for b in letters)[:20]
    return kit.write("features", "".join("'%s'\n" % text for text in letters + pairs))


def script(name, *options):
    return kit.run(["python", os.path.join(kit.WORKSPACE, "langid/train", name + ".py")] + list(options))


def train(*options):
    script("train", *(["-m", "trained", "--buckets", 1] + NAMES + list(options) + ["corpus"]))


def command(lines, *options):
    words = ["python", os.path.join(kit.WORKSPACE, "langid/langid.py"), "-m", "trained/model"] + list(options)
    return kit.run(words, b"\n".join(lines) + b"\n").splitlines()


def classify(lines, *options):
    return [dict(ast.literal_eval(line)) for line in command(lines, "-d", *options)]


def octets(literal):
    """The bytes of a feature, whether it is quoted as bytes or as text with a character for each."""
    value = ast.literal_eval(literal if isinstance(literal, bytes) else literal.encode("latin-1").decode("utf-8"))
    return list(bytearray(value if isinstance(value, bytes) else value.encode("latin-1")))


def weights(name):
    rows = csv.reader(line for line in kit.read("trained/" + name).split("\n") if line.strip())
    table = sorted((octets(row[0]), [float(value) for value in row[1:]]) for row in rows)
    return kit.digest([key for key, _ in table]), kit.sketch([values for _, values in table])


@kit.feature("given")
def naive_bayes(draw):
    samples = corpus(draw, PLAIN)
    train("-j", 1, "--ld_feats", features(draw))
    return classify(samples, "--line")


@kit.feature("selection")
def information_gain(draw):
    samples = corpus(draw, ACCENTED, ending=b"\r\n")
    kit.write("corpus/web/xa/short", b"k")
    kit.write("corpus/web/xb/latin", b"k\xe9s a\xe9")
    train("-j", 1, "--max_order", 3, "--feats_per_lang", 5000, "--debug")
    tables = [weights(name) for name in ("DF_all", "IGweights.lang.bin", "IGweights.domain")]
    return tables, classify(samples, "--line", "-n", "-l", "xa,xc")


@kit.feature("lines")
def a_document_on_each_line(draw):
    samples = corpus(draw, PLAIN, by_line=True)
    train("-j", 2, "--line", "--no_domain_ig", "--df_feats", features(draw))
    paths = [kit.write("sample%d" % number, text).encode() for number, text in enumerate(samples)]
    rows = sorted(csv.reader(line for line in command(paths, "-b") if line))
    return classify(samples), [[row[0], float(row[2])] for row in rows]


@kit.feature("steps")
def one_script_at_a_time(draw):
    samples = corpus(draw, ACCENTED)
    script("index", *(["-m", "trained"] + NAMES + ["corpus"]))
    script("tokenize", "-j", 1, "--buckets", 2, "--max_order", 2, "trained")
    script("DFfeatureselect", "-j", 1, "--max_order", 2, "trained")
    script("IGweight", "-j", 1, "-lb", "trained")
    script("LDfeatureselect", "--no_domain_ig", "trained")
    script("scanner", "trained")
    script("NBtrain", "-j", 1, "--buckets", 1, "trained")
    found = weights("IGweights.lang.bin"), classify(samples, "--line")
    script("tokenize", "-j", 1, "--buckets", 1, "--word", "--term_freq", "trained")
    script("DFfeatureselect", "-j", 1, "--tokens", 999, "--doc_count", "trained/words", "trained")
    return found, weights("words")


def phrase(draw):
    words = b"der Hund und die Katze sind \xc3\xbcber the house la maison \xd0\xb4\xd0\xbe\xd0\xbc est grande".split()
    return b" ".join(draw.shuffled(words)[:3])


@kit.feature("builtin")
def functions(draw):
    import langid

    text = phrase(draw) + b" caf\xc3\xa9"
    found = [langid.classify(text), langid.classify(text.decode("utf-8")), list(langid.rank(text))[:3]]
    langid.set_languages(["de", "fr", "en"])
    found.append(dict(langid.rank(text)))
    langid.set_languages(None)
    return found


@kit.feature("builtin")
def files(draw):
    from langid import langid

    contents = phrase(draw) + b"\r\n" + phrase(draw), b"d\xe9j\xe0 " + draw.text(5).encode()
    return [list(langid.rank_path(kit.write("text", content))[1])[:2] for content in contents]


@kit.feature("builtin")
def web_application(draw):
    from langid import langid

    def ask(method, path, query="", body=b""):
        request = {"REQUEST_METHOD": method, "PATH_INFO": path, "SCRIPT_NAME": "", "QUERY_STRING": query}
        request.update({"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)})
        return json.loads(b"".join(langid.application(request, lambda status, headers: None)).decode("utf-8"))

    query = "q=caf%C3%A9+" + draw.text(6)
    found = [ask("GET", "/detect", query), ask("POST", "/detect", body=query.encode())]
    found += [ask(method, "/detect", body=phrase(draw)) for method in ("PUT", "POST")]
    return [each["responseData"] for each in found], ask("GET", "/other")["responseStatus"]
