# Several files define the same variables.
make OPT='-ansi -O0 -w -fcommon'
# The launcher finds the programs only from its own folder.
sed -i 's|= "\.\./|= "/workspace/|' Lanceur/smile
