"""The verdict in plain words: what would have happened first, and the statistics after."""

from recsys.data.wording import counted, listed
from recsys.evaluation.bootstrap import FEWEST_USERS, Leaderboard
from recsys.evaluation.definitions import METRICS
from recsys.evaluation.evidence import Evidence
from recsys.models import Baseline


def verdict(evidence: Evidence) -> list[str]:
    """Paragraphs, of which the first is the answer."""
    paragraphs = [_answer(evidence), _activity(evidence)]
    if (choice := evidence.choice) and evidence.ranking:
        paragraphs.append(f"{choice} {_figures(evidence.ranking, choice, evidence.rival_of(choice))}")
    if (rating := evidence.rating) and len(rating.counts) >= FEWEST_USERS:
        plain = next((name for name in rating.table.index[1:] if name in evidence.baselines), None)
        paragraphs.append(
            f"For predicted ratings, use {rating.best}. It {_figures(rating, rating.best, plain)}"
        )
    return paragraphs


def _answer(evidence: Evidence) -> str:
    if not evidence.ranking:
        return "No user has both a history and a held-out item to hit, so lists can't be judged."
    if not (best := evidence.choice):
        users = counted(len(evidence.ranking.counts), "user")
        return f"Too little data to tell which model's lists are best, with {users} to judge them on."
    rival = evidence.rival_of(best)
    rates = [100 * evidence.hit_rate(name) for name in filter(None, (best, rival))]
    digits = int(
        rates[0] < 1 or len({round(rate) for rate in rates}) < len({round(rate, 1) for rate in rates})
    )
    own, *other = (f"{rate:.{digits}f}" for rate in rates)
    answer = f"Use {best}: of 100 {evidence.users}, {own} {evidence.verb} something from its top 10"
    if not rival:
        return f"{answer}. There is nothing to compare it with yet."
    answer += f", against {other[0]} for {rival}, {_role(evidence, best, rival)}."
    return answer + " Its lists had more hits, and nearer the top." * (rates[0] <= rates[1])


def _role(evidence: Evidence, best: str, rival: str) -> str:
    if rival not in evidence.baselines:
        return "the best trained model"
    rank = "next" if best in evidence.baselines else "best"
    return f"the {rank} {'simple list' if rival == Baseline.title else 'baseline'}"


def _activity(evidence: Evidence) -> str:
    events, *new = evidence.activity
    users, items = (_share(part, events) for part in new)
    return (
        f"The test is {evidence.held_out}. Of that activity, {users} came from new users, who have no "
        f"history to go on, and {items} went to new items."
    )


def _share(part: int, whole: int) -> str:
    return "none" if not part else "under 1%" if part < whole / 100 else f"{part / whole:.0%}"


def _figures(leaderboard: Leaderboard, name: str, rival: str | None) -> str:
    text = f"has {METRICS[leaderboard.metric].title} {leaderboard.table['value'][name]:.3f}"
    if rival:
        lead, low, high = leaderboard.lead(name, rival)
        gap = f"{abs(lead):.3f} {'ahead of' if lead >= 0 else 'behind'}" if round(lead, 3) else "level with"
        text += f", {gap} {rival}"
        text += f" (95% interval of its lead: {low:.3f} to {high:.3f})"
    close = [
        other for other in leaderboard.table.index if other != name and not leaderboard.beats(name, other)
    ]
    return f"{text}. {listed(close)} would do about as well." if close else f"{text}."
