import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from webapp.store import ranges

FRAMES = range(24)
flags = st.lists(st.booleans(), min_size=len(FRAMES), max_size=len(FRAMES)).map(np.array)


@given(flags, flags)
def test_ranges_behave_as_sets(a, b):
    first, second = ranges.where(a), ranges.where(b)
    assert ranges.union(first, second) == ranges.where(a | b)
    assert ranges.without(first, second) == ranges.where(a & ~b)
    assert ranges.common(first, second) == ranges.where(a & b)
    assert (ranges.mask(first, FRAMES[5:17]) == a[5:17]).all()
