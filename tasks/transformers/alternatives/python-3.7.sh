# The untouched source runs in place, with the Python and the libraries of its day.
micromamba create -y -q -p /opt/py --no-pyc python=3.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace/src
pip install -q --no-compile numpy==1.18.1 tokenizers==0.5.2 boto3==1.12.11 filelock requests tqdm regex==2020.2.20 \
  sentencepiece==0.1.85 sacremoses==0.0.43
hub=${HF_ENDPOINT:-https://huggingface.co}
mkdir -p /models/{bert,gpt2,t5}
(cd /models/bert && curl -fsSLO "$hub/google-bert/bert-base-uncased/resolve/main/vocab.txt")
(cd /models/gpt2 && curl -fsSLO "$hub/openai-community/gpt2/resolve/main/{vocab.json,merges.txt}")
(cd /models/t5 && curl -fsSLO "$hub/google-t5/t5-small/resolve/main/spiece.model")
(cd / && python -c 'import transformers, sentencepiece')
