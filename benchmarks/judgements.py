"""How often the audit's judgements of prose agree with labels of real incidents.

    python benchmarks/judgements.py FOLDER_OF_FEEDS [--set tuning] [--misses]

The labels are model-labelled. They hold ids and answers only; the text is in the feeds.
"""

import argparse
import csv
from functools import cache
from pathlib import Path

from vendorwatch.diligence.audit.judgements import NO, NO_CAUSE, QUESTIONS, judge
from vendorwatch.status.history import read_feed

LABELS = Path(__file__).with_name("judgement_labels.csv")


@cache
def incidents_in(path):
    return {each.id: each for each in read_feed(path).incidents}


def report(name, pairs):
    """`pairs` holds (label, answer), each true or false."""
    right = sum(label == answer for label, answer in pairs)
    found = sum(label and answer for label, answer in pairs)
    labelled, answered = (sum(column) for column in zip(*pairs, strict=True))
    print(
        f"{name:14} {right}/{len(pairs)} right ({right / len(pairs):.0%}); "
        f"found {found} of {labelled}; {answered - found} false"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feeds", type=Path)
    parser.add_argument("--set", choices=["tuning", "held_out"], default="held_out")
    parser.add_argument("--misses", action="store_true", help="show each disagreement")
    options = parser.parse_args()
    with LABELS.open() as file:
        labels = [row for row in csv.DictReader(file) if row["set"] == options.set]
    judged = [(r, judge(incidents_in(options.feeds / r["feed"])[r["incident"]])) for r in labels]
    for question in QUESTIONS:
        pairs = [(row[question], answers[question].answer) for row, answers in judged]
        report(question, [tuple(each not in (NO, NO_CAUSE) for each in pair) for pair in pairs])
    kinds = [row["cause"] == a["cause"].answer for row, a in judged if row["cause"] != NO_CAUSE]
    print(f"kind of cause  {sum(kinds)}/{len(kinds)} right ({sum(kinds) / len(kinds):.0%})")
    for row, answers in judged if options.misses else ():
        for question, said in answers.items():
            if said.answer != row[question]:
                print(row["incident"], question, f"is {row[question]}, judged {said}")


if __name__ == "__main__":
    main()
