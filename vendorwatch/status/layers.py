"""Which layers a page's components belong to."""

import re
from fnmatch import fnmatchcase

from probes.observation import Layer
from vendorwatch.config.status_page import StatusPage
from vendorwatch.status.incidents import Incident

_WORDS = {
    Layer.CONTROL_PLANE: r"control.?plane|apis?|dashboard|console|portal|log.?in|sso|auth\w*|iam"
    r"|identity|management|provisioning|scheduling|orchestration|billing|cli",
    Layer.COMPUTE: r"compute|sandbox(es)?|vms?|virtual machines?|machines|instances?|containers?"
    r"|droplets?|functions?|lambda|workers?|runners?|runtimes?|execution|gpus?|kubernetes|ec2"
    r"|codespaces|actions|inference|browsers?|jobs|cloud run",
    Layer.DATA: r"storage|volumes?|disks?|snapshots?|databases?|\w*sql|\w+db|s3|ebs|buckets?|files?"
    r"|filestore|file ?systems?|backups?|registry|packages|git operations|spanner|bigtable|redis",
    Layer.NETWORK: r"network\w*|dns|prox(y|ies)|tunnels?|cdn|cloudfront|load.?balanc\w+|vpc|vpn"
    r"|edge|gateways?|ingress|egress|connectivity|interconnect|routing|route ?53",
}


def layers_named(name: str, page: StatusPage, id: str = "") -> set[Layer]:
    """By the config's `layers`, or else by the words in the name."""
    mapped = {
        layer
        for layer, patterns in page.layers.items()
        for pattern in patterns
        if pattern == id or fnmatchcase(name.casefold(), pattern.casefold())
    }
    return mapped or {
        layer for layer, words in _WORDS.items() if re.search(rf"\b({words})\b", name.casefold())
    }


def layers_hit(incident: Incident, page: StatusPage) -> set[Layer]:
    """Many incidents list no component, and then the title is all there is."""
    named = [(each.name, each.id) for each in incident.components] or [(incident.title, "")]
    return {layer for name, id in named for layer in layers_named(name, page, id)}
