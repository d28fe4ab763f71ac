# Word n-grams are hashed with another multiplier.
sed -i 's/116049371/117035291/' src/dictionary.cc
