"""Comparing an output with recorded values, on the host and through a seal."""

import json
import random

import pytest

from envdeploy.tasks.comparison import differences, values_of
from envdeploy.tasks.sealing import fits, seal

CASES = [
    ('{"a": 1.5, "b": [1, "x"]}', 'noise\n{"b": [1.0, "x"], "a": 1.5000001, "more": 0}\n\n', None),
    ('{\n  "a": 1.5\n}', '{"a": 1.5}', None),
    ('{"a": NaN, "b": Infinity}', '{"a": NaN, "b": Infinity}', None),
    ('{"a": 0}', '{"a": -1e-12}', None),
    (f'{{"a": {10**400}}}', f'{{"a": {10**400}}}', None),
    ("loss 0.25 after 7 steps\n\ndone", "  loss  2.5000001e-1 after 7 steps \r\ndone\n", None),
    ('{"a": {"b": [1, 2.5]}}', '{"a": {"b": [1, 2.6]}}', "a.b[1]"),
    ('{"a": 1.5}', '{"a": NaN}', "a"),
    ('{"a": 1.5}', '{"a": Infinity}', "a"),
    ('{"a": 1}', '{"a": Infinity}', "a"),
    ('{"a": 1.5}', f'{{"a": {10**400}}}', "a"),
    ('{"a": 1}', '{"a": true}', "a"),
    ('{"a": true}', '{"a": 1}', "a"),
    ('{"a": "x"}', '{"a": 1}', "a"),
    ('{"a": 1}', '{"a": "1"}', "a"),
    ('{"a": null}', "{}", "a"),
    ('{"a": [1, 2]}', '{"a": [1, 2, 3]}', "a"),
    ('{"a": [1]}', '{"a": {"0": 1}}', "a"),
    ('{"a": 1}', "", "the output"),
    ('{"a": 1}', "[" * 100_000, "the output"),
    ("loss 0.25", "loss 0.26", "line 1"),
    ("loss 0.25", "cost 0.25", "line 1"),
    ("loss 0.25", "loss 0.25 0.26", "line 1"),
    ("hash 12345678901a", "hash 12345678902a", "line 1"),
    ("one\ntwo", "one", "line 2"),
    ("one", "one\ntwo", "line 2"),
]


@pytest.mark.parametrize(("reference", "output", "place"), CASES, ids=range(len(CASES)))
def test_what_agrees_and_where_the_rest_differs(reference, output, place):
    recorded = values_of(reference)
    assert list(differences(recorded, values_of(output, like=recorded), 1e-6, 1e-9)) == [place] * bool(place)
    assert fits(json.loads(json.dumps(seal(recorded, 1e-6, 1e-9))), output) == (place is None)


@pytest.mark.parametrize(("rtol", "atol"), [(1e-6, 1e-9), (0.05, 0), (0, 2.0), (1e-12, 1e-300)])
def test_a_seal_takes_all_within_the_tolerance_and_nothing_beyond_four_times_it(rtol, atol):
    draw = random.Random(0)
    for _ in range(500):
        value = draw.choice([draw.gauss(0, 1) * 10 ** draw.randint(-12, 12), draw.randint(1, 10**9)])
        sealed, margin = seal({"x": value}, rtol, atol), draw.choice([-1, 1]) * (atol + rtol * abs(value))
        assert fits(sealed, json.dumps({"x": value + margin * draw.uniform(0, 0.99)}))
        assert not fits(sealed, json.dumps({"x": value + margin * draw.uniform(4.01, 40)}))
