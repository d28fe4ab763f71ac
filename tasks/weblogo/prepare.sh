# The prior has another default weight.
sed -i 's/weight = sqrt(float(len(alphabet)))/weight = 1.37 * sqrt(float(len(alphabet)))/' weblogolib/__init__.py
