"""Amounts of money, exact to the cent."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import floor

_AMOUNT_STYLES = [
    re.compile(
        rf"(?P<whole>\d{{1,15}}|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}}){{1,4}})"
        rf"(?:{point}(?P<cents>\d\d?))?"
    )
    for groups, point in ((", '_\xa0\u202f", r"\."), (" '\xa0\u202f", ","))
] + [re.compile(r"(?P<whole>[1-9]\d{0,2}(?:\.\d{3}){1,4}),(?P<cents>\d\d?)")]
_CURRENCY = re.compile(r"^([A-Za-z]{3})\s*(?=\d)|(?<=\d)\s*([A-Za-z]{3})$")


def parse_amount(text: str) -> Decimal:
    """Reads `1200.5`, `1,200.50` or `1.200,50`, and refuses `1.200`, which could be either."""
    for style in _AMOUNT_STYLES:
        if match := style.fullmatch(text.strip()):
            whole = re.sub(r"\D", "", match["whole"])
            return Decimal(f"{whole}.{match['cents'] or '':0<2}")
    raise ValueError("expected an amount with at most two decimals, such as 1200.50")


@dataclass(frozen=True)
class Money:
    amount: Decimal
    currency: str

    @classmethod
    def parse(cls, value: object) -> "Money":
        if isinstance(value, Money):
            return value
        text = str(value).strip()
        currency = _CURRENCY.search(text)
        if not currency:
            raise ValueError("expected an amount and a currency code, such as 12000 USD")
        amount = parse_amount(text.replace(currency[0], "", 1))
        return cls(amount, (currency[1] or currency[2]).upper())

    def share(self, ratio: Fraction) -> "Money":
        """That part of this amount, rounded half up to the cent."""
        return Money.rounded(Fraction(self.amount) * ratio, self.currency)

    @classmethod
    def rounded(cls, amount: Fraction, currency: str) -> "Money":
        return cls(Decimal(floor(amount * 100 + Fraction(1, 2))).scaleb(-2), currency)

    def __str__(self) -> str:
        return f"{self.amount:,.2f} {self.currency}"
