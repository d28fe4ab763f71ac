pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# The pinned tokenizers has no wheel for this Python, and would need a Rust compiler.
sed -i 's/"tokenizers == 0.5.2"/"tokenizers"/' setup.py
uv pip install -q .
for file in bert:google-bert/bert-base-uncased:vocab.txt gpt2:openai-community/gpt2:{vocab.json,merges.txt} \
  t5:google-t5/t5-small:spiece.model; do
  IFS=: read -r folder model name <<<"$file"
  curl -fsSL --create-dirs -o "/models/$folder/$name" "${HF_ENDPOINT:-https://huggingface.co}/$model/resolve/main/$name"
done
(cd / && python -c 'import transformers, sentencepiece')
