"""Loopback servers that speak hosted vendors' protocols, backed by real local sandboxes."""

from testbed.vendors.blaxel import Blaxel
from testbed.vendors.daytona import Daytona
from testbed.vendors.e2b import E2B
from testbed.vendors.modal import Modal
from testbed.vendors.openai import OpenAI
from testbed.vendors.space import Space
from testbed.vendors.steel import Steel

STAND_INS = {each.kind: each for each in (Blaxel, Daytona, E2B, Modal, OpenAI, Space, Steel)}
