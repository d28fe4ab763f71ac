pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy
# The classifier divides integers, reads files as bytes, and must take and give bytes as a web application.
sed -i "s|len(nb_ptc) */ *len(nb_pc)|len(nb_ptc) // len(nb_pc)|; s/open(path) as/open(path, 'rb') as/
  s/f.read().encode()/f.read()/; s/\[json.dumps(response)\]/[json.dumps(response).encode()]/
  s/\[query_form.format(\*\*environ)\]/[query_form.format(**environ).encode()]/
  s/parse_qs(input_string)\['q'\]\[0\]/parse_qs(input_string.decode('latin-1'))['q'][0]/" langid/langid.py
cd langid/train
for script in *.py; do expand "$script" >/tmp/expanded && cp /tmp/expanded "$script"; done
# The standard library has a module called tokenize, which the scripts' folder must not hide.
mv tokenize.py ngrams.py
printf '%s\n' 'import sys; sys.path.append(sys.path.pop(0))' 'import runpy' \
  'runpy.run_module("ngrams", run_name="__main__", alter_sys=True)' >/tmp/launcher
sed -i 's/^from tokenize import/from ngrams import/' train.py
for script in *.py; do
  grep -q __main__ "$script" && [ "$script" != ngrams.py ] &&
    sed -i '0,/^import /s//if __name__ == "__main__": import sys; sys.path.append(sys.path.pop(0))\nimport /' "$script"
done
# StopIteration no longer ends a generator.
sed -i 's/join(tn.next() for/join(next(tn, "") for/; s/t\[i\].next()/if next(t[i], None) is None: return/
  s/token = \[tn.next() for tn in t\]/token = [next(tn, None) for tn in t]\n      if None in token: return/' ngrams.py
sed -i 's|len(items) / |len(items) // |; s|i / 256|i // 256|; s/f = imap/f = map/' *.py
# Documents are bytes, held with a character for each. Only ASCII has blanks and ends of lines.
sed -i "s/with open(path) as f/with open(path, encoding='latin-1', newline='\\\\n') as f/" ngrams.py NBtrain.py index.py
sed -i 's/str\.split\b/split/; s/^from common import/& split,/' ngrams.py train.py
printf '%s\n' '' 'def split(text):' \
  '  return [word.decode("latin-1") for word in text.encode("latin-1").split()]' >>common.py
sed -i 's/\brepr\b/ascii/' *.py
# Pickles are binary.
sed -i "s/open(\(output\|scanner\)_path, 'w')/open(\1_path, 'wb')/; s/open(scanner_path)/open(scanner_path, 'rb')/" *.py
sed -i "s/open(path) as/open(path, 'rb') as/" scanner.py
# NumPy no longer takes a string of digits as an index.
sed -i 's/cm_pos\[term_id, event_id\]/cm_pos[term_id, int(event_id)]/' IGweight.py
cd /workspace
python -W ignore -m lib2to3 -x import -w -n --no-diffs langid/train 2>/dev/null
cp /tmp/launcher langid/train/tokenize.py
export PYTHONPATH=/workspace
python langid/train/train.py --help >/dev/null
cd / && python -c 'import langid'; cd /workspace
