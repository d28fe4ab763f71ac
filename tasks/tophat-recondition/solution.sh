pip install -q --no-compile pysam
# pysam's header is no longer a dictionary, so the script's own @PG line is appended to a copy and silently lost.
sed -i 's/fixup_header = unmapped_header/&.to_dict()/' tophat-recondition.py
python -c 'import pysam'
