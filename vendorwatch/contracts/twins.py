"""One agreement written twice, whose two contracts would each claim every outage."""

from vendorwatch.deployment import BoundContract


def twins_of(contract: BoundContract) -> list[BoundContract]:
    """The others that send claims to the same account and place, on the same terms and scope."""

    def likeness(each: BoundContract) -> object:
        probes = [(name, each.probe_for(name)) for name in sorted(each.settings.evidence)]
        evidence = [probe.subject if probe else name for name, probe in probes]
        terms = each.settings.terms_in(each.settings.window_holding(each.today))
        return each.addressee, terms, evidence, each.status_page, each.settings.details

    if not (contract.settings.sends_claims and contract.settings.pays_credits):
        return []
    others = (e for e in contract.deployment.contracts() if e.key != contract.key)
    own = likeness(contract)
    return [each for each in others if each.settings.sends_claims and likeness(each) == own]
