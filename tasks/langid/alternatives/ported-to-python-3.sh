pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy
sed -i 's|len(nb_ptc) */ *len(nb_pc)|len(nb_ptc) // len(nb_pc)|' langid/langid.py
cd langid/train
# The standard library has a module of this name.
mv tokenize.py ngrams.py
for script in *.py; do expand "$script" >/tmp/expanded && cp /tmp/expanded "$script"; done
sed -i 's/^from tokenize import/from ngrams import/; s/tn.next() for/next(tn, "") for/' *.py
sed -i 's|len(items) / |len(items) // |; s/f = imap/f = map/' *.py
sed -i "s/open(\(output\|scanner\)_path, 'w')/open(\1_path, 'wb')/" train.py
cd /workspace
python -W ignore -m lib2to3 -x import -w -n --no-diffs langid/train 2>/dev/null
python langid/train/train.py --help >/dev/null
