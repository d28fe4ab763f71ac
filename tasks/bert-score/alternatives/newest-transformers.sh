# The source is patched to suit Transformers 5, and runs in place.
sed -i 's/tokenizer.build_inputs_with_special_tokens(\[\])/[tokenizer.cls_token_id, tokenizer.sep_token_id]/' \
  bert_score/utils.py
pip install --no-compile torch==2.13.0 'transformers>=5' --editable .
hf download distilbert/distilbert-base-uncased config.json model.safetensors tokenizer.json tokenizer_config.json \
  vocab.txt --local-dir /models/distilbert-base-uncased
(cd / && python -c 'import bert_score; bert_score.BERTScorer("/models/distilbert-base-uncased", num_layers=5)')
