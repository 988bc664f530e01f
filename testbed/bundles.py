def verifies(project):
    """Whether the bundle of June's claim can be recomputed from its own files."""
    project.json("claims", "prepare")
    project.json("claims", "export", "acme-uptime-2026-06", "bundle")
    return project.json("claims", "verify", "bundle")["verified"]
