"""Products from Python follow NumPy's rules. tests/commands/products holds them to their bounds."""

import multiprocessing

import numpy as np
import orchestrate
import pytest

random = np.random.default_rng(0)


def integers(*shape):
    """Their products are exact in every precision."""
    return random.integers(-4, 5, shape).astype(np.float32)


@pytest.mark.parametrize("precision", ["fp64", "DF64", "fp32", "bf16"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (integers(5, 7), integers(7, 3)),
        (integers(7, 5).T, integers(3, 7).T),
        (integers(10, 14)[::-2, ::2], integers(7, 3).astype(">f8")),
        (integers(2, 1, 5, 7), integers(3, 3, 7).swapaxes(1, 2)),
        (integers(4, 5, 7), integers(7)),
        (integers(7).astype(int), integers(7).tolist()),
        (integers(0, 7), integers(7, 3)),
        (integers(2, 5, 0), integers(0, 3)),
    ],
)
def test_shapes_and_views(a, b, precision):
    c = orchestrate.matmul(a, b, precision)
    assert np.array_equal(c, np.matmul(a, b))
    assert c.dtype == (np.float64 if "64" in precision else np.float32)


def test_a_linear_layer():
    x, weights, bias = integers(2, 5, 7), integers(7, 3), integers(3)
    assert np.array_equal(orchestrate.linear(x, weights, bias), np.maximum(x @ weights + bias, 0))
    assert np.array_equal(
        orchestrate.linear(x, weights, bias, "tf32", relu=False), x @ weights + bias
    )


def test_the_measured_error_counts_the_rounding_of_the_factors():
    a, b = np.array([[1 + 1e-9, -1]]), np.ones((2, 1))
    assert orchestrate.matmul(a, b, "fp32", measure=True)[1:] == (1, False)
    assert orchestrate.matmul(1e5 * a, b, "fp16", measure=True)[1:] == (np.inf, True)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((integers(2, 3), integers(2, 3)), {}, r"\(2, 3\) and \(2, 3\)"),
        ((integers(2, 2), integers(2, 2), "fp8"), {}, "choose from fp64"),
        ((integers(2, 2) * 1j, integers(2, 2)), {}, "real numbers"),
        ((integers(2, 2), integers(2, 2)), {"device": "cuda:9"}, "no device"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(orchestrate.InputError, match=message):
        orchestrate.matmul(*arguments, **options)


def test_a_forked_child_can_multiply():
    a = integers(600, 600)
    expected = orchestrate.matmul(a, a)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(orchestrate.matmul, (a, a)).get(60), expected)
