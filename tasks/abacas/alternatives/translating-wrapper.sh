# The source stays as it is. A wrapper speaks the old dialect for Primer3, with that dialect's thermodynamic defaults.
apt-get install -y -qq --no-install-recommends mummer primer3
cat > /usr/local/bin/primer3_core <<'END'
#!/bin/sh
sed 's/PRIMER_SEQUENCE_ID=/SEQUENCE_ID=/; s/^SEQUENCE=/SEQUENCE_TEMPLATE=/; s/NUM_NS_ACCEPTED/MAX_NS_ACCEPTED/
  s/GC_CLAMP =/GC_CLAMP=/; /INTERNAL_OLIGO/d; s/Number To Return/PRIMER_NUM_RETURN/' |
  /usr/bin/primer3_core --default_version=1 "$@" | sed '/^Template masking/d'
END
chmod +x /usr/local/bin/primer3_core
