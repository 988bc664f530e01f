"""What an incident's text says, judged by its wording. Each answer quotes its sentence.

benchmarks/judgements.py measures these rules. Tune them on its tuning set alone.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from vendorwatch.status.formats.common import text_of
from vendorwatch.status.incidents import Incident
from vendorwatch.util.formatting import one_line

YES, NO, NO_CAUSE, OTHER = "yes", "no", "none", "other"


def _words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b", re.IGNORECASE)


_KINDS = {
    "certificate": _words("certificates?", "expired"),
    "provider": _words("upstream|downstream|third.party", "providers?"),
    "change": _words(
        r"(mis)?config\w*|deploy(s|ed|ments?)?|roll.?outs?|releases?|changes?|migrations?",
        "updates?|upgrades?|maintenance|feature flag|cutover|procedural error",
    ),
    "capacity": _words(
        r"capacity|(spike|surge|burst|increase|jump) (in|of) (\w+ ){0,2}(traffic|demand|load)",
        r"(traffic|load) (spike|surge)|overload\w*|under.?provisioned|out of (memory|disk)",
        r"resource consumption|saturat\w+|exhaust(ed|ion)|quota|high (load|traffic|demand)",
    ),
    "defect": _words("bugs?|defects?|regression|race condition|leak|deadlock"),
    "hardware": _words("power|hardware|cooling|voltage|electrical|fire"),
    "network": _words("fib(er|re)|dns|bgp|routers?|routing|network(ing)?"),
    "database": _words("databases?|replicas?|quer(y|ies)"),
}
QUESTIONS = {
    "cause": (*_KINDS, OTHER, NO_CAUSE),
    "fix_only": (YES, NO),
    "trigger": (YES, NO),
    "actions": (YES, NO),
    "owners": (YES, NO),
}

# From the plainest statement of a cause to the loosest. The last two need a known kind of cause.
_STATED = _words(
    r"(root|underlying|the) cause( of [^.,]{1,60}?)? (was|is(?! (now|being|still|not|under)))",
    r"root cause(?=:)|(caused|triggered|introduced) by|traced (back )?to|root cause to",
    r"(was|were|is) (a |the )?(due to|result of)|resulted from|stemmed from",
)
_IMPLIED = _words(
    "due to|because of|caus(ed|ing)|triggered|result(ed|ing) in|led to|leading to",
    "which (impacted|affected)|this created|(has|had) (disrupted|broken)|was found to",
)
_EVIDENT = _words(r"loss of power|power (loss|failure|outage)|what happened|capacity constraints")
_PROMISE = _words(
    r"will (be )?(shared?|provide|publish|complete|post)|under investigation|unknown",
    r"to (identify|determine|prevent|reduce)|may (have )?(experienced?|see|observe)",
    r"issues? causing|workaround|identified the (root )?cause (of|and)",
)
_FIX = _words(
    r"(implement|deploy|appl|complet|roll)\w* (out )?(\w+ ){0,3}(fix(es)?|mitigations?|patch)",
    r"(fix|mitigations?|mitigation \w+) (\w+ ){0,3}(implemented|deployed|applied|completed)",
    r"roll(ed|ing)? ?back|revert(ed|ing)|restart(ed|ing)|failed over|(has|have) addressed",
    r"mitigated (\w+ ){0,2}by|scaled (up|out)|fixed",
)
_TRIGGER = _words(r"trigger(ed|s|ing)?|set off|during (a )?planned|under (increased|high) load")
_WEAKNESS = _words(
    r"latent|pre-?existing|exposed an?|underlying (root )?cause (was|is)|weakness|a bug in",
    r"under.?provisioned|mismatch|did not (operate|work|behave) as|combination of",
    r"contributing factors?|(safeguards?|checks?|tests?) (did not|failed to)|cascading",
)
_ACTIONS = _words(
    r"to (prevent|avoid|reduce the (likelihood|risk|chance)( and impact)? of) (a |any )?"
    r"(re-?o?c+ur+ence|repeat|similar|this|such|future)",
    r"(prevent|reduce)\w*\b.{0,120}\bin the future|following (actions|steps)|as a follow.up",
    r"action items?|going forward|we (have added|plan to|will (add|improve|introduce))",
    r"we(.re| are) (also )?(adding|improving|reviewing|working to (add|improve))",
)
_OWNER = re.compile(
    r"\b(?i:owners?|assignee|DRI)\s*[:=]|\b(?i:owned by|assigned to) (the )?[A-Z@]"
    r"|\b(?!Engineering|Our|The|Support)[A-Z]\w+ team (will|owns|is (responsible|adding))\b"
)


@dataclass(frozen=True)
class Judgement:
    answer: str
    quote: str | None = None  # None where the answer rests on the absence of such words
    by: str | None = None  # the person who overruled the rules; `quote` is then their reason


def judge(incident: Incident) -> dict[str, Judgement]:
    """An answer to each of `QUESTIONS`, or none at all if the feed has no text."""
    said = _sentences(incident)
    if not said:
        return {}
    cause = _cause(said)
    explained = cause.answer != NO_CAUSE
    weakness, trigger = _first(_WEAKNESS, said), _first(_TRIGGER, said) or cause.quote
    both = " … ".join(dict.fromkeys([trigger, weakness])) if trigger and weakness else None
    actions = _first(_ACTIONS, said) if explained else None
    quotes = {
        "fix_only": None if explained else _first(_FIX, said),
        "trigger": both if explained else None,
        "actions": actions,
        "owners": _first(_OWNER, said) if explained else None,
    }
    return {"cause": cause} | {
        question: Judgement(YES if quote else NO, quote) for question, quote in quotes.items()
    }


def _sentences(incident: Incident) -> list[str]:
    """The last word first, since it is the best informed."""
    texts = (re.sub(r"[*#\\]+", " ", each.text) for each in reversed(incident.updates))
    split = (re.split(r"(?<=[.!?]) +", text_of(text)) for text in texts)
    return list(dict.fromkeys(one_line(each, 600) for text in split for each in text if each))


def _first(pattern: re.Pattern[str], sentences: Iterable[str]) -> str | None:
    return next(filter(pattern.search, sentences), None)


def _cause(sentences: list[str]) -> Judgement:
    claims = [each for each in sentences if not _PROMISE.search(each)]
    stated = [(each, match.end()) for each in claims if (match := _STATED.search(each))]
    under_heading = [(each, 0) for each in claims if re.search(r"\bRoot Cause [A-Z]", each)]
    looser = [(each, 0) for p in (_IMPLIED, _EVIDENT) for each in claims if p.search(each)]
    for sentence, start in (*under_heading, *stated, *looser):
        due = re.search("due to", sentence) if not start else None
        if kind := _kind(sentence[due.end() if due else start :]) or _kind(sentence[start:]):
            return Judgement(kind, sentence)
    for sentence, _ in (*under_heading, *stated):
        return Judgement(OTHER, sentence)
    return Judgement(NO_CAUSE)


def _kind(text: str) -> str | None:
    """The first kind that the text names, though what broke says less than how."""
    found = {
        kind: match.start() + 1000 * (kind in ("network", "database"))
        for kind, words in _KINDS.items()
        if (match := words.search(text))
    }
    return min(found, key=found.__getitem__, default=None)
