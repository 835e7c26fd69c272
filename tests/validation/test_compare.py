import ml_dtypes
import numpy as np
import pytest

from opkiln.validation import Outcome
from opkiln.validation.compare import difference
from opkiln.validation.tolerance import Tolerance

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


@pytest.mark.parametrize(
    ("allowed", "wrong"),
    [
        ({}, 3),
        ({"atol": 0.5}, 1),
        ({"rtol": 0.25}, 1),
        ({"atol": np.array([0, 0, 1])}, 1),
        ({"ulps": 256, "atol": 1}, 0),
    ],
)
def test_an_outcome_may_allow_an_error(allowed, wrong):
    actual, expected = np.float16([[-0.0, 2.5, 3]]), np.float16([[0, 2, 2]])
    assert (difference(Outcome(actual, expected, **allowed)) or "0 of 3").startswith(f"{wrong} of 3")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float8_e4m3fn"])
def test_tolerances(dtype):
    expected = np.array([1, -96, 0, np.nan, 0.25], dtype)
    actual = expected.copy()
    actual.view(f"u{actual.itemsize}")[:2] += np.array([2, 1], np.uint8)
    actual[2:4] = -expected[2:4]
    wrong = {ulps: Tolerance(ulps=ulps).exceeded(actual, expected).tolist() for ulps in (0, 1, 2)}
    assert wrong == {0: [0, 1], 1: [0], 2: []}
    actual[4] = np.nan
    assert Tolerance(9, 9, 9).exceeded(actual, expected).tolist() == [4]
    assert Tolerance(9, 9, 9).exceeded(expected, actual).tolist() == [4]


@pytest.mark.filterwarnings("error")
def test_values_at_the_edges_raise_no_warning():
    actual, expected = np.array([1, -1.7e308, np.nan]), np.array([np.inf, 1.7e308, -np.nan])
    assert difference(Outcome(actual, expected, atol=1)).startswith("2 of 3")


def test_only_atol_loosens_integers_and_nothing_loosens_infinity():
    large = np.array([2**62, 5000])
    assert Tolerance(ulps=9, rtol=0.5).exceeded(large + 1, large).tolist() == [0, 1]
    assert Tolerance(atol=1).exceeded(large + np.array([2, 1]), large).tolist() == [0]
    assert Tolerance(rtol=1).exceeded(np.array([1.0]), np.array([np.inf])).tolist() == [0]
