from hypothesis import given
from hypothesis import strategies as st

from vendorwatch.sla.spans import Spans

intervals = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=6)


def points(spans):
    return {point for start, end in spans for point in range(start, end)}


@given(intervals, intervals)
def test_spans_behave_as_sets_of_instants(left, right):
    a, b = Spans(left), Spans(right)
    assert points(a | b) == points(left) | points(right)
    assert points(a & b) == points(left) & points(right)
    assert points(a - b) == points(left) - points(right)
    assert a.length == len(points(left))
    assert {point for point in range(41) if point in a} == points(left)
