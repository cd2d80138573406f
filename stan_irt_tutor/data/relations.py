"""How items go together: which run backwards, go with nothing, or repeat another."""

from statistics import NormalDist

import numpy as np
import pandas as pd

# Correlations in these three are biserial for a 0/1 item, so that they hold at any difficulty.
# An item below this adds next to nothing to a total. The LSAT's weakest is at 0.21.
UNRELATED = 0.15
# A modest but usable item, which stands in for the test's typical one if that is weaker.
MODEST = 0.3
# Standard errors below the typical item, so that a small class does not condemn sound items.
CLEARLY_WEAKER = 3
# Standard errors below zero for an item to be called reversed.
CLEARLY_NEGATIVE = 2
# A reversed item's tie to the majority is at least this share of its tie to the whole test. That of
# an item on a second dimension is less, and its sign is chance.
MOSTLY_SHARED = 0.7
# The chance that an item unrelated to all others seems to go with one of them.
CHANCE_PARTNER = 0.01
# Two 0/1 items with slopes of 2.5 correlate at about 0.7. Long subtests can reach 0.9.
COPY_BINARY, COPY_CONTINUOUS = 0.8, 0.95
# Standard errors by which a near copy must beat the best correlation with any other item.
CLEARLY_CLOSER = 3.5
# Two items can agree by chance if fewer people than this depart from the commonest score.
FEWEST_DEPARTURES = 5
# Standard errors above zero for a wrong option to be called the able people's choice.
CLEARLY_FAVOURED = 2.5


def standardised(table: pd.DataFrame) -> pd.DataFrame:
    """The items that vary, with mean 0 and SD 1."""
    return ((table - table.mean()) / table.std()).loc[:, table.max() > table.min()]


def rest_scores(table: pd.DataFrame) -> pd.DataFrame:
    """For each cell, the person's mean on the other items that they answered, each centred."""
    centred = (table - table.mean()).to_numpy()
    seen, filled = ~np.isnan(centred), np.nan_to_num(centred)
    others = seen.sum(axis=1, keepdims=True) - seen
    rest = (filled.sum(axis=1, keepdims=True) - filled) / np.where(others > 0, others, np.nan)
    return pd.DataFrame(rest, table.index, table.columns)


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The correlation of each column with its counterpart, over the rows that have both."""
    usable = ~np.isnan(first + second)
    with np.errstate(invalid="ignore", divide="ignore"):
        filled = (np.where(usable, v, 0) for v in (first, second))
        x, y = ((v - v.sum(0) / usable.sum(0)) * usable for v in filled)
        return (x * y).sum(0) / np.sqrt((x * x).sum(0) * (y * y).sum(0))


def item_rest(table: pd.DataFrame) -> pd.Series:
    """Each item's correlation with the mean of the other items that a person answered."""
    r = _paired(table.to_numpy(), rest_scores(table).to_numpy())
    return pd.Series(r, table.columns).where(table.max() > table.min())


def leading_signs(table: pd.DataFrame) -> pd.Series:
    """1 or -1 for each item that varies: its sign on the first principal component."""
    filled = standardised(table).fillna(0)
    direction = np.linalg.eigh(filled.to_numpy().T @ filled.to_numpy())[1][:, -1]
    signs = np.where(direction < 0, -1.0, 1.0)
    return pd.Series(signs * np.sign(signs.sum() or direction.sum() or 1), filled.columns)


class Relations:
    """The correlations among two or more standardised items, and what stands out in them."""

    def __init__(self, standard: pd.DataFrame) -> None:
        self.standard, self.signs = standard, leading_signs(standard)
        self.pairs, self.together = _pairwise(standard.to_numpy())
        self.with_rest = item_rest(standard * self.signs).abs()
        self.at_top = (standard == standard.max()).sum()
        self.at_bottom = (standard == standard.min()).sum()
        self.is_binary = self.at_top + self.at_bottom == standard.count()
        self.answers = (standard.notna() & rest_scores(standard).notna()).sum()

    def _shrinkage(self) -> pd.Series:
        """The share of a correlation that is left when an item is cut into right and wrong."""
        normal, p = NormalDist(), self.at_top / self.standard.count()
        height = p.map(lambda share: normal.pdf(normal.inv_cdf(share)))
        return (height / np.sqrt(p * (1 - p))).where(self.is_binary, 1.0)

    def reversed_items(self) -> list[str]:
        """Items that run against the others by more than chance would explain.

        The others are those on the positive side of the first principal component. In a short test
        one reversed item can drag the plain item-rest correlations of sound ones below zero too.
        """
        against = self.standard.loc[:, self.signs < 0]
        majority = self.standard.loc[:, self.signs > 0].mean(axis=1)
        r = pd.Series(_paired(against.to_numpy(), majority.to_numpy()[:, None]), against.columns)
        clear = r * np.sqrt(against.count()) < -CLEARLY_NEGATIVE
        least = np.maximum(UNRELATED * self._shrinkage(), MOSTLY_SHARED * self.with_rest)
        return list(r.index[clear & (r < -least[r.index])])

    def unrelated_items(self) -> list[str]:
        """Items that go neither with the rest, nor with any one item as on a second dimension."""
        shrinkage = self._shrinkage()
        strength = self.with_rest / shrinkage
        typical = max(MODEST, strength.dropna().median() if strength.notna().any() else 0)
        weaker = (typical - strength) * shrinkage * np.sqrt(self.answers) > CLEARLY_WEAKER
        beyond_chance = NormalDist().inv_cdf(1 - CHANCE_PARTNER / (2 * (len(strength) - 1)))
        close = abs(self.pairs) > UNRELATED
        partner = (close & (abs(self.pairs) * np.sqrt(self.together) > beyond_chance)).any(axis=1)
        return list(strength.index[(strength < UNRELATED) & weaker & ~partner])

    def copies(self) -> list[tuple[str, str, float]]:
        """Each item that repeats or mirrors an earlier one: (earlier, item, correlation)."""
        size, binary = abs(self.pairs), self.is_binary.to_numpy()
        close = size >= np.where(binary[:, None] & binary, COPY_BINARY, COPY_CONTINUOUS)
        # Where every pair is close, as in a very reliable test, only an exact copy stands out.
        ordinary = np.where(close, 0, size).max(axis=1)
        ordinary = np.where(ordinary > 0, ordinary, size.max(axis=1))
        names, scores, found = self.standard.columns, self.standard.to_numpy(), {}
        for first, second in zip(*np.nonzero(np.triu(close)), strict=True):
            if second in found:
                continue
            both = scores[~np.isnan(scores[:, first] + scores[:, second]), first]
            departures = both.size - np.unique(both, return_counts=True)[1].max()
            if departures < FEWEST_DEPARTURES:
                continue
            r, usual = size[first, second], max(ordinary[first], ordinary[second])
            error = 1 / np.sqrt(min(both.size, 4 * departures) - 3)
            if is_exact(r) or np.arctanh(r) - np.arctanh(min(usual, r)) > CLEARLY_CLOSER * error:
                found[second] = (names[first], names[second], float(self.pairs[first, second]))
        return list(found.values())


def is_exact(correlation: float) -> bool:
    return abs(correlation) > 1 - 1e-9


def _pairwise(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's correlation (0 if it has none, or with itself), and its number of people."""
    seen, x = (~np.isnan(scores)).astype(float), np.nan_to_num(scores)
    count, sums = seen.T @ seen, x.T @ seen
    with np.errstate(invalid="ignore", divide="ignore"):
        squares = (x * x).T @ seen - sums**2 / count
        r = (x.T @ x - sums * sums.T / count) / np.sqrt(squares * squares.T)
    varies = (squares > 1e-9) & (squares.T > 1e-9) & ~np.eye(len(r), dtype=bool)
    return np.where(varies, r, 0).clip(-1, 1), count


def favoured_options(options: pd.DataFrame, scores: pd.DataFrame) -> dict[str, object]:
    """For each item where able people favour an option that the key marks wrong, that option."""
    rest, found = rest_scores(scores), {}
    for item in scores.columns:
        ability = rest[item][scores[item].notna()].dropna()
        if not ability.std() > 0:
            continue
        choosers = ((ability - ability.mean()) / ability.std()).groupby(options[item], sort=False)
        count = choosers.size()
        lead = choosers.sum() / np.sqrt(count * (1 - count / len(ability)))
        lead = lead[count.between(FEWEST_DEPARTURES, len(ability) - 1)]
        if lead.max() > CLEARLY_FAVOURED and not scores[item][options[item] == lead.idxmax()].any():
            found[item] = lead.idxmax()
    return found
