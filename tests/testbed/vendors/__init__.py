"""Loopback servers that speak hosted vendors' protocols, backed by real local sandboxes."""

from tests.testbed.vendors.blaxel import Blaxel
from tests.testbed.vendors.daytona import Daytona
from tests.testbed.vendors.e2b import E2B
from tests.testbed.vendors.modal import Modal
from tests.testbed.vendors.openai import OpenAI
from tests.testbed.vendors.space import Space
from tests.testbed.vendors.steel import Steel

STAND_INS = {each.kind: each for each in (Blaxel, Daytona, E2B, Modal, OpenAI, Space, Steel)}
