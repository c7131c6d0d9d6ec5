"""Relative-position attention and the depthwise convolution against their NumPy definitions, on every target."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from measures import affordable, normal, snr

from corevoice.kernels import Engine, definitions, instruction_sets


@pytest.fixture(scope="module", params=instruction_sets())
def engine(request):
    return Engine(2, request.param)


def attention_inputs(rng, rows, heads, width):
    qkv = normal(rng, rows, 3 * heads * width)
    return qkv, normal(rng, 2 * rows - 1, heads * width), normal(rng, heads, width), normal(rng, heads, width)


@settings(max_examples=affordable(25), derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 999),
    rows=st.integers(1, 34) | st.integers(35, 130),
    heads=st.integers(1, 3),
    width=st.sampled_from([1, 20, 32, 50, 128]),
)
def test_relative_attention_with_any_shape(engine, seed, rows, heads, width):
    inputs = attention_inputs(np.random.default_rng(seed), rows, heads, width)
    assert snr(engine.attend_relative(*inputs), definitions.attend_relative(*inputs)) > 110


@settings(max_examples=affordable(25), derandomize=True, deadline=None)
@given(rows=st.integers(1, 70), reach=st.sampled_from([0, 4, 21]), heads=st.integers(1, 2), width=st.integers(1, 48))
def test_near_attention_with_any_shape(engine, rows, reach, heads, width):
    rng = np.random.default_rng(rows)
    inputs = normal(rng, rows, 3 * heads * width), *normal(rng, 2, 2 * reach + 1, heads, width)
    assert snr(engine.attend_near(*inputs), definitions.attend_near(*inputs)) > 110


@settings(max_examples=affordable(25), derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 999), rows=st.integers(1, 80), columns=st.integers(1, 21), channels=st.sampled_from([16, 48])
)
def test_the_stem_with_any_shape(engine, seed, rows, columns, channels):
    rng = np.random.default_rng(seed)
    inputs = [normal(rng, rows, columns), *[normal(rng, *shape) for shape in [(9, channels), (channels,)] * 2]]
    assert snr(engine.stem(*inputs), definitions.stem(*inputs)) > 110


@pytest.mark.parametrize("distance", [-33, -1, 0, 5])
def test_a_position_alone_picks_the_row_at_its_distance(engine, distance):
    rows, width = 40, 16
    values = normal(np.random.default_rng(0), rows, width)
    qkv = np.hstack([np.zeros((rows, 2 * width), np.float32), values])
    positions = np.zeros((2 * rows - 1, width), np.float32)
    positions[rows - 1 - distance] = 100
    out = engine.attend_relative(qkv, positions, np.zeros((1, width), np.float32), np.ones((1, width), np.float32))
    queries = np.arange(max(distance, 0), min(rows, rows + distance))
    assert np.allclose(out[queries], values[queries - distance], atol=1e-6)


def test_attention_takes_nothing_from_an_earlier_call(engine):
    """Its panels are filled up to 32 in memory that the calls share."""
    rng = np.random.default_rng(0)
    poison = [np.full_like(array, np.nan) for array in attention_inputs(rng, 70, 2, 32)]
    assert np.isnan(engine.attend_relative(*poison)).all()
    inputs = attention_inputs(rng, 37, 2, 20)
    assert snr(engine.attend_relative(*inputs), definitions.attend_relative(*inputs)) > 110


@settings(max_examples=affordable(25), derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 999),
    size=st.tuples(st.integers(1, 40), st.integers(1, 9)),
    taps=st.sampled_from([(1, 1), (3, 3), (9, 1), (5, 3)]),
    channels=st.sampled_from([1, 12, 64, 140]),
    stride=st.integers(1, 3),
    silu=st.booleans(),
)
def test_depthwise_convolution_with_any_shape(engine, seed, size, taps, channels, stride, silu):
    rng = np.random.default_rng(seed)
    inputs = normal(rng, *size, channels), normal(rng, *taps, channels), normal(rng, channels), stride, silu
    out, expected = engine.depthwise(*inputs), definitions.depthwise(*inputs)
    assert out.shape == expected.shape
    assert np.allclose(out, expected, atol=1e-5)


def test_any_number_of_threads_gives_the_same_bits(engine):
    rng = np.random.default_rng(0)
    attention = attention_inputs(rng, 101, 3, 32)
    convolution = normal(rng, 50, 4, 24), normal(rng, 3, 3, 24), normal(rng, 24)
    for threads in (1, 5):
        other = Engine(threads, engine.instruction_set)
        assert np.array_equal(other.attend_relative(*attention), engine.attend_relative(*attention))
        assert np.array_equal(other.depthwise(*convolution), engine.depthwise(*convolution))


def test_shapes_that_do_not_fit_are_refused():
    engine, rng = Engine(1), np.random.default_rng(0)
    qkv, positions, content_bias, position_bias = attention_inputs(rng, 5, 2, 8)
    with pytest.raises(ValueError, match="positions must be"):
        engine.attend_relative(qkv, positions[1:], content_bias, position_bias)
    with pytest.raises(ValueError, match="queries, keys and values"):
        engine.attend_relative(qkv[:, 1:], positions, content_bias, position_bias)
    with pytest.raises(ValueError, match="both biases"):
        engine.attend_relative(qkv, positions, content_bias, position_bias[:1])
    with pytest.raises(ValueError, match="odd number"):
        engine.depthwise(normal(rng, 5, 5, 8), normal(rng, 2, 3, 8), normal(rng, 8))
    with pytest.raises(ValueError, match="one value for each channel"):
        engine.depthwise(normal(rng, 5, 5, 8), normal(rng, 3, 3, 8), normal(rng, 7))
