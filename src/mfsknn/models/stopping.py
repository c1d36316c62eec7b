"""Which rows need no more members."""

import math

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, kernel
from mfsknn.search import TIE, VOTE


@inlined
def _chance_to_catch_up(lead: float, rival: float, lead_weight: float, rival_weight: float, left: int) -> float:
    """If all `left` votes go to one of the two, at a rate that is uniform before seeing their votes so far.

    The rival's part is then beta-binomial. Votes for third classes would only make catching up harder.
    """
    needed = math.ceil(((lead + left) * lead_weight - rival * rival_weight) / (lead_weight + rival_weight) - TIE)
    a, b = rival + 1, lead + 1
    log_term = math.lgamma(a + left) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(a + b + left)
    chance = 0.0
    for won in range(left, max(needed, 0) - 1, -1):
        chance += math.exp(log_term)
        log_term += math.log(won * (left - won + b) / ((left - won + 1) * (won - 1 + a))) if won else 0.0
    return chance


@kernel
def keep_undecided(votes: Array, chosen: Array, weights: Array, members: int, left: int, risk: float) -> int:
    """Move to the front of `chosen` the rows whose leader may lose, with more than `risk`, once `left` more members
    have voted. Returns how many."""
    kept = 0
    for turn in range(len(chosen)):
        row, leader, strongest = votes[chosen[turn]], 0, -1.0
        for label in range(len(row)):
            leader, strongest = (
                (label, row[label] * weights[label]) if row[label] * weights[label] > strongest else (leader, strongest)
            )
        chance, unvoted_weight = 0.0, 0.0
        for label in range(len(row)):
            if label != leader and (row[label] + left * VOTE) * weights[label] >= strongest - 2 * TIE * members * VOTE:
                if risk == 0:
                    chance = 1.0
                elif row[label] == 0:
                    unvoted_weight = max(unvoted_weight, weights[label])
                elif chance <= risk:
                    lead, rival = row[leader] / VOTE, row[label] / VOTE
                    chance += _chance_to_catch_up(lead, rival, weights[leader], weights[label], left)
        if unvoted_weight > 0 and chance <= risk:  # the classes without a vote count as one rival
            chance += _chance_to_catch_up(row[leader] / VOTE, 0.0, weights[leader], unvoted_weight, left)
        if chance > risk:
            chosen[kept] = chosen[turn]
            kept += 1
    return kept
