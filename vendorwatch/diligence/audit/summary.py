"""An audit's findings in words, for the terminal and the UI alike."""

from vendorwatch.diligence.audit.auditing import Audit
from vendorwatch.diligence.audit.figures import Lengths
from vendorwatch.util.formatting import length

_LAYER_WORDS = {"data": "storage", "control_plane": "control plane"}
_MOST_COMPONENTS = 6


def layer_word(layer: str) -> str:
    return _LAYER_WORDS.get(layer, str(layer))


def findings(audit: Audit) -> dict[str, str]:
    still_open = sum(each.end is None for each in audit.incidents)
    hit = audit.components.most_common(_MOST_COMPONENTS)
    return {
        "History covers": f"{int(audit.coverage * 100)}% of the period; the rest is unknown",
        "Incidents": f"{len(audit.incidents):,} ({still_open} open)",
        "Maintenances": f"{audit.maintenances:,}, left out of every other figure",
        "Duration": _lengths(audit.durations),
        "First post to resolved": _lengths(audit.times_to_resolve),
        "Components hit": ", ".join(f"{name} {n}" for name, n in hit) or "none named",
        "Layers hit": ", ".join(f"{layer_word(k)} {n}" for k, n in audit.layers.most_common())
        or "none",
        "Listed apart": _listed_apart(audit),
        "Longest silence": _silence(audit),
        "Root cause given": _reports(audit),
    }


def _lengths(lengths: Lengths) -> str:
    figures = lengths.to_json()
    if figures is None:
        return "unknown"
    names = {"median": "median", "p90": "90% within", "longest": "longest"}
    return ", ".join(
        f"{word} {length(round(figures[f'{name}_minutes']) * 60_000 or 1000)}"
        for name, word in names.items()
    )


def _listed_apart(audit: Audit) -> str:
    if audit.listed_apart is None:
        return "unknown: the feed names no components"
    return ", ".join(
        f"{layer_word(layer)} {'yes' if names else 'no'}"
        for layer, names in audit.listed_apart.items()
    )


def _silence(audit: Audit) -> str:
    if not audit.silences:
        return "unknown: no incident shows two updates"
    over, longest = len(audit.long_silences), length(audit.silences[0][1].length)
    return f"{longest}; over two hours in {over} of {len(audit.silences)} incidents"


def _reports(audit: Audit) -> str:
    if audit.root_cause_share is None:
        return "unknown: the feed gives no text"
    cause, trigger, actions, owners = (
        len(audit.answering(each)) for each in ("cause", "trigger", "actions", "owners")
    )
    return (
        f"{cause} of {len(audit.judgements)} ({int(audit.root_cause_share * 100)}%); {trigger} "
        f"separate cause from trigger, {actions} name actions, {owners} name owners"
    )
