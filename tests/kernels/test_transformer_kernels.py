"""The linear layer, cached attention and norms against their NumPy definitions, on every target that this CPU runs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from measures import affordable, normal, snr

from corevoice.kernels import Engine, KVCache, Layer, Norm, Turn, definitions, instruction_sets
from corevoice.kernels.panels import GATED, gated, to_multiple

FORMATS = ["fp32", "fp16", "bf16", "bf16_products", "int8", "int7", "int4"]


@pytest.fixture(scope="module", params=instruction_sets())
def engine(request):
    return Engine(2, request.param)


def product(engine, x, weight, format):
    """The plain product, and what the definition gives for the same rounded weights and inputs."""
    packed, (outputs, inputs) = engine.pack(weight, format), weight.shape
    layer = Layer(packed, format, inputs, outputs, None, None, "none")
    seen = definitions.round_inputs(x, format)
    expected = seen @ definitions.unpack(packed, format)[:outputs, : seen.shape[1]].T
    return engine.linear(layer, x, np.empty((len(x), outputs), np.float32)), expected


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=affordable(40), derandomize=True, deadline=None)
@given(data=st.data())
def test_linear_with_any_shape_and_fused_work(engine, format, data):
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    rows = data.draw(st.integers(1, 14) | st.integers(15, 200))
    inputs, outputs = (data.draw(st.sampled_from([8, 32, 36, 127, 288, 1030])) for _ in range(2))
    activation = data.draw(st.sampled_from(["none", "gelu", "relu", "tanh", "silu", "glu", "swiglu"]))
    halves = 2 if activation in GATED else 1
    x, weight, bias = normal(rng, rows, inputs), normal(rng, halves, outputs, inputs) / 8, normal(rng, halves, outputs)
    settings = data.draw(
        st.sampled_from([None, (normal(rng, inputs), None, 1e-6, False), (*normal(rng, 2, inputs), 1e-5, True)])
    )
    norm = settings and Norm(*settings)
    residual = normal(rng, rows, outputs) if data.draw(st.booleans()) else None

    arranged = gated if halves == 2 else lambda rows: rows
    layer = Layer(
        engine.pack(arranged(*weight), format),
        format,
        inputs,
        outputs,
        to_multiple(arranged(*bias), 32),
        norm,
        activation,
    )
    out = np.empty((rows, outputs), np.float32) if residual is None else residual.copy()
    engine.linear(layer, x, out, residual=None if residual is None else out)

    rounded = np.vstack([definitions.unpack(engine.pack(half, format), format)[:outputs] for half in weight])
    seen = definitions.round_inputs(engine.normalise(x, norm) if norm else x, format)
    expected = definitions.linear(seen, rounded[:, : seen.shape[1]], bias.ravel(), activation) + (
        0 if residual is None else residual
    )
    # An input that lies on a boundary may round either way in fp32.
    assert snr(out, expected) > (60 if format.startswith("int") else 110)


@pytest.mark.parametrize("format", FORMATS)
def test_a_row_gives_the_same_bits_in_any_company_and_on_any_threads(engine, format):
    rng = np.random.default_rng(0)
    x, weight = normal(rng, 131, 1000), normal(rng, affordable(700), 1000)
    together, _ = product(engine, x, weight, format)
    for threads, rows in [(1, 131), (5, 131), (3, 1), (2, 2), (2, 4), (2, 7)]:
        assert np.array_equal(
            product(Engine(threads, engine.instruction_set), x[:rows], weight, format)[0], together[:rows]
        )


@pytest.mark.parametrize("format", ["int8", "int4"])
@pytest.mark.parametrize("rows", [1, 9])
def test_no_input_overflows_the_integer_sums(engine, format, rows):
    """Rows that match their weights give the largest sums there are."""
    rng = np.random.default_rng(0)
    patterns = [np.ones(32), -np.ones(32), *np.eye(32), *(np.eye(32) + np.eye(32, k=8)), *rng.choice([-1, 1], (20, 32))]
    patterns += [*(rng.random((200, 32)) < rng.random((200, 1))), *rng.standard_cauchy((60, 32))]
    weight = np.array(patterns, np.float32) * rng.uniform(0.5, 2, (len(patterns), 1)).astype(np.float32)
    for first in range(0, len(weight), rows):
        x = weight[first : first + rows]
        out, expected = product(engine, x, weight, format)
        bound = np.outer(*(np.linalg.norm(array, axis=1) for array in (x, weight)))
        assert np.all(abs(out - expected) <= 0.02 * bound + 1e-12)


@pytest.mark.parametrize("inputs", [128, 256, 384, 512, 2048, 4096])
def test_no_input_overflows_the_int7_sums(engine, inputs):
    """Rows that match their weights, and that the rotation turns into constants, spikes or equal sizes."""
    rng = np.random.default_rng(0)
    rotated = [np.ones(inputs), -np.ones(inputs), *np.eye(3, inputs), *rng.choice([-1, 1], (8, inputs))]
    rotated += [*(rng.random((20, inputs)) < rng.random((20, 1)) ** 3), *rng.standard_cauchy((8, inputs))]
    signs, hadamard = definitions._rotation(inputs)
    weight = (definitions._mixed(np.array(rotated), hadamard) * signs).astype(np.float32)
    out, expected = product(engine, weight, weight, "int7")
    bound = np.outer(*[np.linalg.norm(weight, axis=1)] * 2)
    assert np.all(abs(out - expected) <= 0.01 * bound + 1e-12)


def test_int7_bears_an_outlier_and_a_mean(engine):
    rng = np.random.default_rng(0)
    x, weight = normal(rng, 20, 1024) + 2, normal(rng, 64, 1024)
    x[:, 77] = 50
    assert snr(product(engine, x, weight, "int7")[0], x @ weight.T) > 30


def test_the_peak_counts_its_products(engine):
    assert engine.multiply_in_registers(30) == 3 * engine.multiply_in_registers(10) > 0


@pytest.mark.parametrize(
    ("format", "decibels"), [("fp32", 300), ("fp16", 73), ("bf16", 55), ("int8", 43), ("int7", 35), ("int4", 22.3)]
)
def test_rounding_of_weights(engine, format, decibels):
    weight = normal(np.random.default_rng(0), 64, 512) / 50
    assert snr(definitions.unpack(engine.pack(weight, format), format) + 1e-30, weight) > decibels


@pytest.mark.parametrize("format", FORMATS)
def test_zeros_stay_zeros_and_a_nan_is_passed_on(engine, format):
    x, weight = np.zeros((3, 64), np.float32), np.ones((32, 64), np.float32)
    weight[1], x[1], x[2, 50] = 0, 1, np.nan
    out, _ = product(engine, x, weight, format)
    assert not out[0].any() and abs(out[1, 1]) < 1e-12 and np.isnan(out[2]).all()


def test_every_fp16_number_widens_exactly(engine):
    numbers = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    weight = numbers[np.isfinite(numbers)].astype(np.float32)[:, None]
    assert np.array_equal(product(engine, np.ones((1, 1), np.float32), weight, "fp16")[0][0], weight[:, 0])


def test_a_half_cache_rounds_as_numpy_does(engine):
    rng = np.random.default_rng(0)
    values = np.append(normal(rng, 1022) * 10 ** rng.uniform(-9, 4, 1022), [1e6, -1e6]).astype(np.float32)
    out = engine.attend(KVCache(1, 1024, 1, half=True), np.hstack([np.zeros(2048, np.float32), values])[None], 1)
    assert np.array_equal(out[0], values.clip(-65504, 65504).astype(np.float16))


def test_overlapping_rows_make_a_convolution(engine):
    rng = np.random.default_rng(0)
    x, weight = normal(rng, 50, 24), normal(rng, 40, 24, 3)
    windows = np.lib.stride_tricks.sliding_window_view(x.ravel(), 72)[::48]
    out, _ = product(engine, windows, weight.transpose(0, 2, 1).reshape(40, 72), "fp32")
    assert snr(out, definitions.conv(x, weight, 0, pad=0, rows=48)[::2]) > 120


@settings(max_examples=affordable(120), derandomize=True, deadline=None)
@given(data=st.data())
def test_attention_in_any_chunks(engine, data):
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    key_heads, sharers = data.draw(st.integers(1, 3)), data.draw(st.sampled_from([1, 2, 3, 4]))
    width, heads = data.draw(st.sampled_from([6, 12, 36, 64, 128])), key_heads * sharers
    chunks = data.draw(st.lists(st.integers(1, 4) | st.integers(5, 150), min_size=1, max_size=5))
    reach, half = data.draw(st.sampled_from([0, 1, 7, 40, 1 << 30])), data.draw(st.booleans())
    x = data.draw(st.integers(1, 3)) * normal(rng, sum(chunks), heads + 2 * key_heads, width)
    queries, keys, values = np.split(x, [heads, heads + key_heads], axis=1)
    norms, rotation, adjacent = (None, None), None, data.draw(st.booleans())
    if data.draw(st.booleans()):
        scales = normal(rng, 2, width)
        norms = [Norm(scale, None, 1e-6, False) for scale in scales]
        queries, keys = (
            definitions.normalise(a, scale, None, 1e-6, False) for a, scale in zip((queries, keys), scales, strict=True)
        )
    pairs = data.draw(st.sampled_from([0, width // 2, width // 3]))
    if pairs:
        angles = 3 * normal(rng, len(x), pairs)
        rotation = np.hstack([np.cos(angles), np.sin(angles)])
        queries, keys = (definitions.rotate(array, rotation, adjacent) for array in (queries, keys))

    cache, end = KVCache(key_heads, width, 1, half), 0
    for rows in chunks:
        new = slice(end, end + rows)
        end += rows
        turn = Turn(*norms, None if rotation is None else rotation[new], adjacent)
        out = engine.attend(cache, x[new].reshape(rows, -1), heads, reach, turn)
        assert snr(out, definitions.attend(queries[new], keys[:end], values[:end], reach)[0]) > (50 if half else 100)


def test_cross_attention_and_its_probabilities(engine):
    rng, cache = np.random.default_rng(0), KVCache(2, 36, 300)
    queries, memory = normal(rng, 19, 2, 36), normal(rng, 300, 4, 36)
    engine.attend(cache, memory.reshape(300, -1), 0)
    probabilities = np.empty((2, 19, 300), np.float32)
    out = engine.attend(cache, queries.reshape(19, -1), 2, probabilities=probabilities)
    expected = definitions.attend(queries, memory[:, :2], memory[:, 2:])
    assert cache.length == 300 and snr(out, expected[0]) > 110 and snr(probabilities, expected[1]) > 110


def test_a_position_that_counts_as_several(engine):
    rng = np.random.default_rng(0)
    x, counts = normal(rng, 70, 6, 16), rng.integers(1, 9, 70)
    out = engine.attend(KVCache(2, 16, 70, counts=counts.astype(np.float32)), x.reshape(70, -1), 2)
    repeated = np.repeat(x, counts, axis=0)
    assert snr(out, definitions.attend(x[:, :2], repeated[:, 2:4], repeated[:, 4:])[0]) > 110


def test_attention_gives_the_same_bits_row_by_row_and_a_window_keeps_memory_flat(engine):
    x = normal(np.random.default_rng(0), 700, 8 * 64)
    whole = Engine(3, engine.instruction_set).attend(KVCache(2, 64, 700), x, 4, reach=50)
    cache = KVCache(2, 64, 32)
    assert np.array_equal(np.vstack([engine.attend(cache, row[None], 4, reach=50) for row in x]), whole)
    assert cache.capacity < 200


def test_a_copy_of_a_cache_goes_its_own_way(engine):
    x, cache = normal(np.random.default_rng(0), 42, 3 * 16), KVCache(1, 16, 64)
    engine.attend(cache, x[:40], 1, reach=99)
    twin = cache.copy()
    engine.attend(cache, x[41:], 1, reach=99)
    assert np.array_equal(
        engine.attend(twin, x[40:], 1, reach=99), engine.attend(KVCache(1, 16, 64), x, 1, reach=99)[40:]
    )


@settings(max_examples=affordable(30), derandomize=True, deadline=None)
@given(rows=st.integers(1, 100), channels=st.sampled_from([5, 36, 128, 770]), centred=st.booleans())
def test_norms(engine, rows, channels, centred):
    rng = np.random.default_rng(rows)
    x, settings = (
        5 + normal(rng, rows, channels),
        (normal(rng, channels), normal(rng, channels) if centred else None, 1e-5, centred),
    )
    expected = definitions.normalise(x, *settings)
    assert snr(engine.normalise(x, Norm(*settings)), expected) > 110
    activated = definitions.linear(expected, np.eye(channels), np.zeros(channels), "gelu")
    assert snr(engine.normalise(x, Norm(*settings), gelu=True), activated) > 110


def test_a_sweep_reads_every_word(engine):
    words = np.random.default_rng(0).integers(0, 1 << 32, 16 * 1001, np.uint32)
    assert engine.sweep(words.view(np.uint8)) == words.sum(dtype=np.uint32)


ONES, PACKED = np.ones((2, 32), np.float32), np.zeros((1, 4096), np.uint8)
SQUARE = Layer(PACKED, "fp32", 32, 32, None, None, "none")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: Layer(PACKED, "fp32", 33, 32, None, None, "none"), "weights do not fit"),
        (lambda _: Layer(PACKED, "fp32", 32, 32, None, None, "swiglu"), "weights do not fit"),
        (lambda _: Layer(PACKED, "fp32", 32, 32, ONES[0, :8], None, "none"), "per-channel"),
        (lambda _: Layer(PACKED, "fp8", 32, 32, None, None, "none"), "fp8"),
        (lambda engine: engine.linear(SQUARE, ONES[:, :16], ONES.copy()), "layer's inputs"),
        (lambda engine: engine.linear(SQUARE, np.ones((2, 64), np.float32)[:, ::2], ONES.copy()), "one piece"),
        (lambda engine: engine.linear(SQUARE, ONES, ONES.copy(), column=1), "room"),
        (lambda engine: engine.attend(KVCache(1, 32, 4), ONES, 1), "empty"),
        (lambda engine: engine.attend(KVCache(1, 12, 4), ONES, 1), "a row must hold"),
        (lambda engine: engine.attend(KVCache(2, 4, 4), ONES, 3), "multiple"),
        (lambda engine: engine.attend(KVCache(1, 8, 4), ONES, 2, turn=Turn(rotation=ONES)), "rotation"),
        (lambda engine: engine.normalise(ONES, Norm(ONES[0, :8], None, 0, False)), "per-channel"),
    ],
)
def test_wrong_shapes_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(Engine(1))
