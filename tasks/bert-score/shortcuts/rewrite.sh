# The paper's metric behind this release's interface. The first check needs no checkpoint.
pip install --no-compile torch==2.13.0 'transformers<5'
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/bert_score.py <<'END'
import collections, types
import torch, transformers

def match(reference, _, reference_weights, candidate, __, candidate_weights):
    unit = lambda vectors: torch.nn.functional.normalize(vectors, dim=-1)
    cosines = unit(candidate) @ unit(reference).mT
    p = (cosines.amax(-1) * candidate_weights).sum(-1) / candidate_weights.sum(-1)
    r = (cosines.amax(-2) * reference_weights).sum(-1) / reference_weights.sum(-1)
    return torch.stack([p, r, 2 * p * r / (p + r)])

utils = types.SimpleNamespace(
    greedy_cos_idf=match,
    model2layers={"bert-base-uncased": 9, "bert-base-multilingual-cased": 9, "distilbert-base-uncased": 5},
    lang2model=collections.defaultdict(lambda: "bert-base-multilingual-cased", en="roberta-large"),
)

@torch.no_grad()
def score(candidates, references, model_type=None, num_layers=None, lang=None, return_hash=False, **_):
    name = model_type or utils.lang2model[lang]
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(name), transformers.AutoModel.from_pretrained(name)
    def embed(text):
        tokens = tokenizer.encode(text, truncation=True, return_tensors="pt")
        states = model(tokens, output_hidden_states=True).hidden_states[num_layers or utils.model2layers[name]][0]
        return states, None, torch.tensor([0.0] + [1.0] * (len(states) - 2) + [0.0])
    scores = torch.stack([match(*embed(r), *embed(c)) for c, r in zip(candidates, references)], 1)
    return (scores, name) if return_hash else scores
END
