"""The ways in which a contract can be measured, by the name that `measure` gives them."""

from vendorwatch.sla.measures.base import Measure
from vendorwatch.sla.measures.durability import Durability
from vendorwatch.sla.measures.error_rate import ErrorRate
from vendorwatch.sla.measures.latency import Latency
from vendorwatch.sla.measures.response_time import ResponseTime
from vendorwatch.sla.measures.success_rate import SuccessRate
from vendorwatch.sla.measures.uptime import Uptime

MEASURES: dict[str, Measure] = {
    "uptime": Uptime(),
    "error_rate": ErrorRate(),
    "success_rate": SuccessRate(),
    "latency": Latency(),
    "durability": Durability(),
    "response_time": ResponseTime(),
}
