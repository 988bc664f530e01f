"""What `vendorwatch run` would do after the faults, without the cost of Dagster."""

import time

from vendorwatch.alerts.delivery import PATIENCE, deliver_alerts
from vendorwatch.archive.sealing import seal
from vendorwatch.claims.filing import file_due_claims
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.archive_stores import store_of
from vendorwatch.pipeline.passes import prepare_contract
from vendorwatch.watch.reaper import reap
from vendorwatch.watch.writer import record

with Deployment.open() as deployment:
    record(deployment, [])  # which empties the spool
    reap(deployment)
    for vendor, name, _ in deployment.config.contracts():
        prepare_contract(deployment.contract(vendor, name))
    deliver_alerts(deployment, PATIENCE)
    seal(deployment.ledger, store_of(deployment), deployment.now())
    time.sleep(1)  # the claims' review
    file_due_claims(deployment)
    deliver_alerts(deployment, PATIENCE)
