"""The config that drills a flawed agent, and the one drill that each flaw should fail."""

from testbed.project import ROOT
from vendorwatch.config.drills import Drills

FLAWS = {
    "StartsOver": ("worker", "steps redone: 3, over the limit of 1"),
    "IgnoresRefusals": ("login", "acts logged out: 2, over the limit of 0"),
    "SavesItsToken": ("login", "dead tokens kept: 1, over the limit of 0"),
    "PostsAgain": ("slack", "messages: 2, over the limit of 1"),
    "TakesSilenceForYes": ("approval", "acts unapproved: 1, over the limit of 0"),
}


def drilling(flaw=None, away="2s"):
    """Holds the agent to the reference agent's criteria."""
    if flaw is None:
        return {"away": away}
    files = [ROOT / "probes/guest/reference_agent.py", ROOT / "testbed/flawed_agents.py"]
    agent = {
        "command": f"python3 flawed_agents.py {flaw}",
        "check": "python3 reference_agent.py check",
        "files": list(map(str, files)),
    }
    planned = {name: drill.model_dump() for name, drill in Drills().planned.items()}
    return {"agent": agent, "away": away, **planned}


def not_passed(results):
    assert len(results) == 4
    return {r["drill"]: (r["outcome"], r["cause"]) for r in results if r["outcome"] != "passed"}


def is_caught(flaw, results):
    drill, cause = FLAWS[flaw]
    found = not_passed(results)
    return list(found) == [drill] and found[drill][0] == "failed" and cause in found[drill][1]
