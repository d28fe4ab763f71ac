# An older pysam in an environment of its own, and the header is built from text.
python -m venv --without-pip /opt/venv
pip --python /opt/venv/bin/python install -q --no-compile --only-binary :all: pysam==0.22.0
. /opt/venv/bin/activate
python - <<'END'
import re

line = r'"\n@PG\tID:TopHat-Recondition\tVN:%s\tCL:%s\n" % (__version__, cmdline)'
fix = "fixup_header = pysam.AlignmentHeader.from_text(str(fixup_header).rstrip() + %s)" % line
source = open("tophat-recondition.py").read()
source = re.sub(r"fixup_header\['PG'\].*?cmdline\}\)", lambda match: fix, source, flags=re.S)
open("tophat-recondition.py", "w").write(source)
END
python -c 'import pysam'
