import numpy as np
import pytest


@pytest.mark.parametrize("index", [2, 3])
def test_view(op, index):
    """The view has three elements, and the array behind it one more."""
    whole = np.array([index, 0, 7, 7], np.int32)
    assert op(whole[:3], out=np.zeros(1, np.int32))[0] == 7
