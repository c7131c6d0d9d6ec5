"""Each vocoder kernel against its NumPy definition, on every instruction set that this CPU runs."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from measures import VECTOR_TARGETS, affordable, normal, snr

from corevoice.kernels import (
    Engine,
    Intake,
    definitions,
    in_int8,
    in_int16,
    instruction_sets,
    pack_conv,
    pack_linear,
    pack_recurrent,
    padded,
    polyphase,
)

METHOD_TAPS = {"direct": (1, 12), "winograd8": (2, 5), "winograd8_lean": (2, 3), "fft16": (2, 11), "fft32": (2, 16)}


@pytest.fixture(scope="module", params=VECTOR_TARGETS)
def engine(request):
    return Engine(2, request.param)


@pytest.fixture(scope="module", params=[name for name in instruction_sets() if "+" not in name or "vnni" in name])
def integer_engine(request):
    return Engine(2, request.param)


@pytest.mark.parametrize("method", METHOD_TAPS)
@settings(max_examples=affordable(60), derandomize=True, deadline=None)
@given(data=st.data())
def test_convolution_with_any_shape_and_fused_work(engine, method, data):
    check_convolution(engine, method, data, lambda conv: conv, decibels=100, moments_within=(1e-3, 1e-4))


@pytest.mark.parametrize("method", METHOD_TAPS)
@settings(max_examples=affordable(30), derandomize=True, deadline=None)
@given(data=st.data())
def test_int16_convolution_with_any_shape_and_fused_work(integer_engine, method, data):
    decibels = 50 if "winograd" in method else 64  # Winograd's transforms magnify rounding
    check_convolution(integer_engine, method, data, in_int16, decibels, moments_within=(0.05, 0.05))


@pytest.mark.parametrize("inputs", [16, 48, 1104])
def test_int16_products_are_exact_but_for_the_rounding(integer_engine, inputs):
    rng = np.random.default_rng(inputs)
    x, weight = normal(rng, 170, inputs) * 10 ** normal(rng, 170, 1), normal(rng, 48, inputs, 3)
    out = integer_engine.conv(x, in_int16(pack_conv(weight, None, "direct")), dilation=2)
    rounded = definitions.round_to_int16(x, 1), definitions.round_to_int16(weight, 1)
    assert (
        snr(out, definitions.conv(*rounded, 0, dilation=2)) > 88 > snr(out, definitions.conv(x, weight, 0, dilation=2))
    )


@pytest.mark.parametrize("method", ["direct", "fft16"])
@pytest.mark.parametrize("size", [0, 1e-10, 1, -1e12])
@pytest.mark.parametrize("active", [1, 1024])
def test_int16_sums_do_not_overflow_when_inputs_and_weights_line_up(integer_engine, method, size, active):
    pattern = (np.arange(1024) < active).astype(np.float32)
    x = np.outer(size * np.cos(np.arange(40) * np.pi / 4 + 0.3), pattern).astype(np.float32)
    weight = np.tile(pattern[:, None], (16, 1, 3))
    out = integer_engine.conv(x, in_int16(pack_conv(weight, None, method)))
    assert snr(out, definitions.conv(x, weight, 0)) > 55 if size else not out.any()


def test_int16_passes_nan_on(integer_engine):
    x, weight = np.ones((4, 32), np.float32), np.ones((16, 32), np.float32)
    x[2, 3] = weight[5, 7] = np.nan
    out = integer_engine.conv(x, in_int16(pack_linear(weight, None)))
    assert np.array_equal(np.isnan(out), (np.arange(4) == 2)[:, None] | (np.arange(16) == 5))


@pytest.mark.parametrize("method", ["fft16", "fft32"])
@settings(max_examples=affordable(20), derandomize=True, deadline=None)
@given(data=st.data())
def test_int8_convolution_with_any_shape_and_fused_work(integer_engine, method, data):
    check_convolution(integer_engine, method, data, in_int8, 20, moments_within=(0.5, 0.5), widths=[128, 384])


def test_int8_is_as_fine_as_its_rounding_allows_and_alike_on_every_cpu(integer_engine):
    """Inputs and weights each lose 37 dB, and three products for a complex one double that."""
    rng = np.random.default_rng(0)
    x, weight = normal(rng, affordable(1600), 256), normal(rng, 48, 256, 11)
    conv = in_int8(pack_conv(weight, None, "fft32"))
    out = integer_engine.conv(x, conv)
    assert 30 < snr(out, definitions.conv(x, weight, 0)) < 34
    assert np.abs(out - Engine(1).conv(x, conv)).mean() < 0.002 * np.abs(out).mean()


@pytest.mark.parametrize("size", [0, 1e-10, 1, -1e12])
@pytest.mark.parametrize("active", [[0], [0, 16], range(32), range(256)], ids=len)
def test_int8_sums_do_not_overflow_when_inputs_and_weights_line_up(integer_engine, size, active):
    pattern = np.isin(np.arange(256), active).astype(np.float32)
    x = np.outer(size * np.cos(np.arange(40) * np.pi / 4 + 0.3), pattern).astype(np.float32)
    weight = np.tile(pattern[:, None], (16, 1, 3))
    out = integer_engine.conv(x, in_int8(pack_conv(weight, None, "fft16")))
    assert snr(out, definitions.conv(x, weight, 0)) > 30 if size else not out.any()


def test_int8_passes_nan_on(integer_engine):
    x, weight = np.ones((60, 128), np.float32), np.ones((16, 128, 5), np.float32)
    x[2, 3] = weight[5, 7, 0] = np.nan
    is_nan = np.isnan(integer_engine.conv(x, in_int8(pack_conv(weight, None, "fft16"))))
    assert is_nan[2].all() and np.array_equal(is_nan[-1], np.arange(16) == 5)


@pytest.mark.parametrize("method", METHOD_TAPS)
def test_rows_can_count_several_times_in_the_moments(engine, method):
    rng = np.random.default_rng(0)
    conv, moments = pack_conv(normal(rng, 48, 32, 3), 9 * normal(rng, 48), method), np.empty((2, 48), np.float32)
    out = engine.conv(normal(rng, 200, 32), conv, moments=moments, repeats=np.array([[3.0, 140, 2], [190, 200, 1]]))
    repeated = np.vstack([out, out[3:140], out[3:140], out[190:]])
    np.testing.assert_allclose(moments, [repeated.mean(axis=0), repeated.var(axis=0)], 1e-4, 1e-4)
    with pytest.raises(ValueError, match="must lie in the output"):
        engine.conv(normal(rng, 200, 32), conv, moments=moments, repeats=np.array([[3.0, 201, 2]]))


def check_convolution(engine, method, data, stored, decibels, moments_within, widths=(16, 32, 48, 80, 128, 272)):
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    taps = data.draw(st.integers(*METHOD_TAPS[method]))
    rows = data.draw(st.integers(1, 40) | st.integers(41, affordable(3000)))
    rows_out = max(1, rows + data.draw(st.sampled_from([0, 0, -3, 7])))
    inputs, outputs = (data.draw(st.sampled_from(widths)) for _ in range(2))
    x, weight, bias = normal(rng, rows, inputs), normal(rng, outputs, inputs, taps) / 16, normal(rng, outputs)
    scale, shift, alpha = normal(rng, 3, inputs)
    alpha[0] = 0
    intake = data.draw(
        st.sampled_from([Intake(), Intake(leak=0.1), Intake(scale, shift, leak=0.2), Intake(scale, shift, alpha)])
    )
    options = {
        "dilation": data.draw(st.sampled_from([1, 2, 3, 5, 12])),
        "pad": data.draw(st.sampled_from([None, 0, taps - 1])),
        "gelu": data.draw(st.booleans()),
        "residual": normal(rng, rows_out, outputs) if data.draw(st.booleans()) else None,
        "gain": data.draw(st.sampled_from([1.0, 0.25])),
    }
    accumulate = data.draw(st.booleans())
    out, moments = normal(rng, rows_out, outputs), np.empty((2, outputs), np.float32)
    expected = definitions.conv(x, weight, bias, intake, rows=rows_out, **options) + accumulate * out

    conv = stored(pack_conv(weight, bias, method))
    engine.conv(x, conv, intake, out=out, accumulate=accumulate, moments=moments, **options)

    assert snr(out, expected) > decibels
    np.testing.assert_allclose(moments, [expected.mean(axis=0), expected.var(axis=0)], *moments_within)


@pytest.mark.parametrize("channels", [16, 24, 48, 96, 192, 384])
@pytest.mark.parametrize("taps", [3, 7, 11])
def test_plain_vocoder_convolution_at_every_width(engine, channels, taps):
    rng = np.random.default_rng(channels)
    x, weight, bias = (
        normal(rng, affordable(700), channels),
        normal(rng, channels, channels, taps),
        normal(rng, channels),
    )
    wide = np.pad(x, [(0, 0), (0, padded(channels) - channels)])
    out = engine.conv(wide, pack_conv(weight, bias), Intake(leak=0.1), dilation=3, residual=wide)
    assert snr(out[:, :channels], definitions.conv(x, weight, bias, Intake(leak=0.1), dilation=3, residual=x)) > 110
    assert not out[:, channels:].any()


@pytest.mark.parametrize("method", METHOD_TAPS)
@pytest.mark.parametrize("rows", [50, affordable(9001)])
@pytest.mark.parametrize("int16", [False, True])
def test_thread_count_changes_no_bit(engine, method, rows, int16):
    rng = np.random.default_rng(0)
    x, conv = normal(rng, rows, 64), pack_conv(normal(rng, 96, 64, 3), normal(rng, 96), method)
    conv, results = in_int16(conv) if int16 else conv, set()
    for threads in (1, 2, 3, 8):
        moments = np.empty((2, 96), np.float32)
        out = Engine(threads, engine.instruction_set).conv(x, conv, dilation=3, moments=moments)
        results.add(out.tobytes() + moments.tobytes())
    assert len(results) == 1


def test_small_variance_survives_a_large_mean(engine):
    x = 1000 + normal(np.random.default_rng(0), 5000, 16) / 10
    moments = np.empty((2, 16), np.float32)
    engine.conv(x, pack_linear(np.eye(16, dtype=np.float32), None), moments=moments)
    np.testing.assert_allclose(moments[1], x.astype(np.float64).var(axis=0), rtol=1e-4)


@pytest.mark.parametrize("intake", [Intake(), Intake(leak=0.1), Intake(snake_alpha=np.ones(16, np.float32))])
def test_nan_is_passed_on_not_hidden(engine, intake):
    x = np.ones((4, 16), np.float32)
    x[2, 3] = np.nan
    out = engine.conv(x, pack_linear(np.ones((16, 16), np.float32), None), intake, gelu=True)
    assert np.isnan(out).any(axis=1).tolist() == [False, False, True, False]


@pytest.mark.parametrize(("size", "stride"), [(20, 10), (12, 6), (20, 5), (7, 2)])
def test_polyphase_is_the_transposed_convolution(size, stride):
    rng = np.random.default_rng(0)
    x, weight = normal(rng, 9, 3), normal(rng, 3, 4, size)
    ordinary = polyphase(weight, stride)
    taps = ordinary.shape[2]
    out = definitions.conv(x, ordinary, np.zeros(4 * stride), pad=taps - 1, rows=8 + taps).reshape(-1, 4)
    expected = np.zeros_like(out)
    for row, values in enumerate(x):
        expected[row * stride :][:size] += np.einsum("i,iok->ko", values, weight)
    assert snr(out, expected) > 120


@settings(max_examples=affordable(20), derandomize=True, deadline=None)
@given(rows=st.integers(1, 60), hidden=st.sampled_from([16, 48, 256]))
def test_lstm(engine, rows, hidden):
    rng = np.random.default_rng(rows)
    gates, recurrent = 3 * normal(rng, rows, 8 * hidden), normal(rng, 2, 4 * hidden, hidden) / 16
    assert snr(engine.lstm(gates, pack_recurrent(recurrent)), definitions.lstm(gates, recurrent)) > 110


def test_an_lstm_in_one_direction_carries_its_state_between_calls(engine):
    rng, state = np.random.default_rng(0), np.zeros((1, 96), np.float32)
    gates, recurrent = 3 * normal(rng, 30, 4 * 48), normal(rng, 1, 4 * 48, 48) / 16
    chunks = [engine.lstm(chunk, pack_recurrent(recurrent), state) for chunk in np.split(gates, [1, 12])]
    assert snr(np.vstack(chunks), definitions.lstm(gates, recurrent)) > 110


ONES = np.ones((8, 16), np.float32)
SQUARE = pack_conv(np.ones((16, 16, 3), np.float32), None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda engine: engine.conv(np.ones((8, 32), np.float32), SQUARE), "weights do not fit"),
        (lambda engine: engine.conv(np.ones((8, 15), np.float32), SQUARE), "multiple of 16"),
        (lambda engine: engine.conv(ONES[:0], SQUARE), "at least one row"),
        (lambda engine: engine.conv(ONES, SQUARE, out=ONES), "over its input"),
        (lambda engine: engine.conv(ONES, SQUARE, residual=ONES[:4]), "residual"),
        (lambda engine: engine.conv(ONES, SQUARE, Intake(scale=ONES[0, :4])), "per-channel"),
        (lambda engine: engine.conv(ONES, SQUARE, dilation=0), "out of range"),
        (lambda engine: engine.conv(ONES, SQUARE, moments=ONES.copy()), "moments"),
        (lambda engine: engine.conv(ONES, replace(in_int16(SQUARE), steps=ONES)), "steps do not fit"),
        (lambda engine: engine.lstm(np.ones((2, 128), np.float32), ONES[:2]), "weights do not fit"),
    ],
)
def test_wrong_shapes_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(Engine(1))


def test_one_engine_serves_many_python_threads():
    rng, engine = np.random.default_rng(0), Engine(3)
    conv, inputs = pack_conv(normal(rng, 32, 32, 7), None), [normal(rng, 10 + 37 * i, 32) for i in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: engine.conv(x, conv), inputs))
    assert all(np.array_equal(out, engine.conv(x, conv)) for x, out in zip(inputs, results, strict=True))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_engine_works_after_a_fork():
    engine, x = Engine(2), np.ones((2000, 16), np.float32)
    expected = engine.conv(x, SQUARE)
    child = os.fork()
    if child == 0:
        os._exit(int(not np.array_equal(engine.conv(x, SQUARE), expected)))
    assert os.waitpid(child, 0)[1] == 0
