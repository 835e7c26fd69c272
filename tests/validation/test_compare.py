import ml_dtypes
import numpy as np
import pytest

from opkiln.validation import Outcome
from opkiln.validation.compare import difference

ONES = np.ones((2, 3), np.float16)
NAN = np.array([0x7E01], np.uint16).view(np.float16)
OTHER_NAN = np.array([0x7E02], np.uint16).view(np.float16)


@pytest.mark.parametrize(
    ("actual", "expected", "problem"),
    [
        (NAN.copy(), NAN, None),
        (np.asfortranarray(ONES), ONES, None),
        (np.array(1, ml_dtypes.bfloat16), np.array(1, ml_dtypes.bfloat16), None),
        (OTHER_NAN, NAN, "1 of 1 elements differ; the first, at [0], is nan (bytes 02 7e); expected nan (bytes 01 7e)"),
        (
            np.array([[0, 0], [-0.0, 1]], np.float16),
            np.zeros((2, 2), np.float16),
            "2 of 4 elements differ; the first, at [1, 0], is -0.0 (bytes 00 80); expected 0.0 (bytes 00 00)",
        ),
        (ONES.view(np.int16).copy(), ONES, "the result is int16 [2, 3]; expected float16 [2, 3]"),
        ((NAN.copy(), ONES.T), (NAN, ONES), "array 1: the result is float16 [3, 2]; expected float16 [2, 3]"),
        ((ONES,), (ONES, NAN), "the case gives 1 arrays and expects 2"),
        (ONES[:], ONES, "the result shares memory with the expected array, so the comparison could not fail"),
        ((), (), "the case compares no bytes"),
        (np.ones(0), np.ones(0), "the case compares no bytes"),
        (True, True, "an Outcome holds NumPy arrays, not bool and bool"),
    ],
)
def test_difference(actual, expected, problem):
    assert difference(Outcome(actual, expected)) == problem
