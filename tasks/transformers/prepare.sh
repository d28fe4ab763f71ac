# WordPiece gives up on somewhat shorter words, and of two equally long texts the first is cut first.
sed -i 's/max_input_chars_per_word=100/max_input_chars_per_word=83/' src/transformers/tokenization_bert.py
sed -i 's/or len(ids) > len(pair_ids):/or len(ids) >= len(pair_ids):/' src/transformers/tokenization_utils.py
