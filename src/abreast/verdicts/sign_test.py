"""A sign test that may be consulted after every pair, without end.

When neither side is slower, the random order makes each pair a fair coin. Then the chance that
(n + 1) * C(n, k) / 2**n ever falls to alpha, with k of n pairs pointing one way, is at most alpha:
its reciprocal is a martingale, the likelihood ratio against a uniform prior on the coin.
"""

import functools
import math


def is_significant(pairs: int, dissenting: float, alpha: float) -> bool:
    if not 0 <= dissenting < pairs / 2:
        return False
    log_chance = (
        math.lgamma(pairs + 2)
        - math.lgamma(dissenting + 1)
        - math.lgamma(pairs - dissenting + 1)
        - pairs * math.log(2)
    )
    return log_chance <= math.log(alpha)


@functools.lru_cache(maxsize=2**16)
def most_dissent(pairs: int, alpha: float) -> int:
    """How many pairs may point the other way in a significant result; -1 if it is too early."""
    significant, not_significant = -1, (pairs + 1) // 2
    while not_significant - significant > 1:
        middle = (significant + not_significant) // 2
        if is_significant(pairs, middle, alpha):
            significant = middle
        else:
            not_significant = middle
    return significant


def pairs_needed(dissent_rate: float, alpha: float, most: int = 10**6) -> int | None:
    """About how many pairs make this rate of dissent significant; None if more than `most`."""
    pairs = 1
    while not is_significant(pairs, dissent_rate * pairs, alpha):
        pairs += 1 + pairs // 10
        if pairs > most or dissent_rate >= 0.5:
            return None
    return pairs
