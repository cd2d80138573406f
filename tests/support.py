"""Helpers that several test files share."""

import re
from pathlib import Path

import arviz as az
import numpy as np
from scipy import stats

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
AWKWARD_NAMES = ["<b>x</b>", "=1+1", "$a_1$", "问题1", "a/b & c"]


def saying(*phrases):
    """A pattern for `pytest.raises` that needs each phrase, in any order."""
    return "(?s)" + "".join(f"(?=.*{re.escape(phrase)})" for phrase in phrases)


def assert_same_posterior(first, second, names):
    """Means and SDs agree to Monte Carlo error, with one false alarm in 1,000 over all of them."""
    scores = []
    for name in names:
        pair = [tree["posterior"].to_dataset()[[name]] for tree in (first, second)]
        varies = pair[0][name].std(("chain", "draw")).to_numpy() > 1e-9
        for method, moment in (("mean", "mean"), ("sd", "std")):
            one, other = (getattr(x[name], moment)(("chain", "draw")).to_numpy() for x in pair)
            with np.errstate(all="ignore"):
                errors = [az.mcse(x, method=method)[name].to_numpy() for x in pair]
                scores += list(np.ravel((one - other) / np.hypot(*errors))[np.ravel(varies)])
    # The errors are themselves estimated, so the scores have heavier tails than a normal's.
    assert np.abs(scores).max() < stats.t.isf(0.001 / 2 / len(scores), df=30)


def assert_rate(hits, rate):
    """Independent trials succeed at this rate, by an exact binomial test at the 0.1% level."""
    assert stats.binomtest(int(np.sum(hits)), len(hits), rate).pvalue > 0.001, np.mean(hits)
