"""Analyses with drawn grammars and with the real dictionary. Costs are integers, so output is compared whole."""

import os

import kit

KANA = "あかさたな"
CLASSES = ["名詞", "助詞", "動詞"]
CODECS = {"e": "euc-jp", "w": "utf-8"}
FORMAT = r"%m %M %y %U(%P-) %F* %c %pc\n"
SUBJECTS = ["私は", "隣の猫が", "研究者たちは", "昨日、先生が", "妹の友達も", "ゾルバグ氏は"]
PLACES = ["奈良の図書館で", "東京都の大学から", "静かな公園で", "電車の中で", "３階の会議室で"]
OBJECTS = ["新しい論文を", "赤いりんごを", "難しい問題について", "外国の音楽を", "ＡＢＣの資料を"]
VERBS = ["読んでいました。", "食べなかった。", "考えさせられる。", "調べたいそうです。", "探しているらしい。"]


def put(path, lines, code):
    return kit.write(path, ("\n".join(lines) + "\n").encode(CODECS[code]))


def settings(folder, unknown, code):
    lines = [f'(GRAMMAR "{folder}")', "(DADIC chadic)", f"(UNKNOWN_POS ({unknown}))", "(DEF_CONN_COST 10000)"]
    put("rc", [*lines, "(POS_COST ((*) 1) ((UNKNOWN) 30000))", "(COST_WIDTH 0)"], code)


def dictionary(draw, code):
    """Compiles a language of a few syllables, and writes some of its sentences."""
    put("grammar.cha", ["(名詞)", "(助詞)", "(動詞%)"], code)
    put("ctypes.cha", ["((動詞) (五段))"], code)
    put("cforms.cha", ['(基本形 "終止")', "(五段 ((終止 る ル) (連用 り リ) (命令 れ レ)))"], code)
    pairs = [(left, right) for left in ["文頭", *CLASSES] for right in [*CLASSES, "文末"]]
    put("connect.cha", [f"((((({a}))) ((({b})))) {draw.integer(10, 3000)})" for a, b in pairs], code)
    stems = sorted({draw.text(draw.integer(1, 3), KANA) for _ in range(40)})
    entries, words = [], []
    for number, stem in enumerate(stems):
        kind, reading = CLASSES[number % 3], "".join(chr(ord(letter) + 96) for letter in stem)
        word, more = (stem + "る", "ル) (活用型 五段") if kind == "動詞" else (stem, "")
        entries.append(f"(品詞 ({kind})) ((見出し語 ({word} {draw.integer(100, 4000)})) (読み {reading}{more}))")
        words.append(stem + draw.choice("るりれ") if kind == "動詞" else stem)
    put("words.dic", entries, code)
    tools = kit.run(["chasen-config", "--mkchadic"]).strip()
    kit.run([tools + "/makemat", "-i", code])
    kit.run([tools + "/makeda", "-i", code, "chadic", "words.dic"])
    settings(os.getcwd(), "名詞", code)
    put("text", ["".join(draw.choice([*words, "ホゲ"]) for _ in range(6)) for _ in range(8)], code)


def summary(output, code):
    lines = output.encode("latin-1").decode(CODECS[code]).splitlines()
    return len(lines), lines[:3], kit.digest(lines)


def analyse(code, *options):
    return summary(kit.run(["chasen", "-i", code, "-r", "rc", *options, "text"]), code)


@kit.feature("grammar")
def best_paths_in_euc(draw):
    dictionary(draw, "e")
    return analyse("e", "-F", FORMAT), analyse("e"), analyse("e", "-e")


@kit.feature("grammar")
def lattices_in_utf8(draw):
    dictionary(draw, "w")
    wide = ["-w", draw.integer(2000, 9000), "-F", FORMAT]
    return analyse("w", "-F", FORMAT), analyse("w", "-m", *wide), analyse("w", "-v")


@kit.feature("perl")
def module(draw):
    dictionary(draw, "e")
    script = """
        use Text::ChaSen;
        Text::ChaSen::getopt_argv('chasen', '-i', 'e', '-r', 'rc', '-F', $ARGV[0]);
        open(my $text, '<', 'text') or die;
        print Text::ChaSen::sparse_tostr($_) while <$text>;
    """
    return summary(kit.run(["perl", kit.write("analyse.pl", script), FORMAT]), "e")


@kit.feature("japanese")
def sentences(draw):
    settings("/data/naist-jdic", "名詞 サ変接続", "e")
    put("text", ["".join(draw.choice(part) for part in (SUBJECTS, PLACES, OBJECTS, VERBS)) for _ in range(12)], "e")
    return analyse("e", "-F", FORMAT), analyse("e", "-F", r"%a/")
