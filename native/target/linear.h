// The linear layer: norm and rounding on the way in; bias, activation and residual on the way out.
#pragma once

#include "int7.h"
#include "norm.h"

namespace corevoice::COREVOICE_TARGET {

// In place, on whole rows of a panel.
inline void activate(float* sums, Index size, Activation activation) {
  const auto each = [=](auto function) {
    for (float* row = sums; row != sums + size; row += kLinearPanel)
      COREVOICE_UNROLL for (Index c = 0; c < kLinearPanel; c += kLanes) store(row + c, function(load(row + c)));
  };
  const auto each_gated = [=](auto gate) {
    constexpr Index kHalf = kLinearPanel / 2;
    for (float* row = sums; row != sums + size; row += kLinearPanel)
      COREVOICE_UNROLL for (Index c = 0; c < kHalf; c += kLanes) store(row + c, gate(load(row + c)) * load(row + kHalf + c));
  };
  switch (activation) {
    case Activation::none: return;
    case Activation::gelu: return each([](Vec x) { return erf_gelu(x); });
    case Activation::relu: return each([](Vec x) { return larger(Vec{}, x); });
    case Activation::tanh: return each([](Vec x) { return tanh(x); });
    case Activation::silu: return each([](Vec x) { return x * sigmoid(x); });
    case Activation::glu: return each_gated([](Vec x) { return sigmoid(x); });
    case Activation::swiglu: return each_gated([](Vec x) { return x * sigmoid(x); });
  }
}

template <Format F>
class LinearProduct {
 public:
  LinearProduct(const Linear& job, Workers& workers)
      : job_(job), layer_(job.layer), workers_(workers), blocks_(ceil_div(layer_.inputs, kDepth)),
        panel_bytes_(panel_bytes(F, layer_.inputs)), groups_(ceil_div(job.rows, kRows)),
        widens_(F == Format::int4 && job.rows > kMostInt4Rows) {}

  void run() {
    const Index threads = workers_.threads(), group_bytes = kRows * blocks_ * kRowBytes;
    workers_.reserve(groups_ * group_bytes / 4, blocks_ * (widens_ ? kBlock * kLinearPanel / 4 : kDepth), 0);
    const Index packers = min(groups_, 4 * threads);
    parallel(workers_, packers, [&](Index task, int thread) {
      for (Index group = groups_ * task / packers; group < groups_ * (task + 1) / packers; ++group)
        pack(group, workers_.scratch(thread));
    });

    // A task's rows stay in the L2 cache while its panels go by. Long runs of panels stream best, but a few
    // tasks a thread let one make up for another that was held up.
    const Index bands = ceil_div(groups_, max(kBandBytes / group_bytes, kLeastBandRows / kRows));
    const Index work = layer_.panels * panel_bytes_ * groups_;
    const Index tasks = work < kLeastSharedBytes ? 1 : threads * min(max(work / (threads * kTaskBytes), 1), 8);
    const Index runs = min(layer_.panels, ceil_div(tasks, bands));
    parallel(workers_, bands * runs, [&](Index task, int thread) {
      const Index band = task / runs, run = task % runs;
      multiply(groups_ * band / bands, groups_ * (band + 1) / bands, layer_.panels * run / runs,
               layer_.panels * (run + 1) / runs, reinterpret_cast<uint8_t*>(workers_.scratch(thread)));
    });
  }

 private:
  static constexpr bool kQuantised = F >= Format::int8;
  static constexpr int kRows = kQuantised && F != Format::int7 ? kIntegerRows : kFloatRows, kMostInt4Rows = min(kRows, 4);
  static constexpr Index kDepth = F == Format::int7 ? kInt7Block : kBlock;
  static constexpr Index kRowBytes = F == Format::int7 ? sizeof(Int7Block) : kQuantised ? sizeof(QuantisedBlock) : kBlock * sizeof(float);
  // int7 goes through a panel so fast that it needs more rows to hide the reading of the next: 15 % at 4,096 inputs.
  static constexpr Index kBandBytes = 256 << 10, kLeastBandRows = F == Format::int7 ? 108 : 48;
  static constexpr Index kLeastSharedBytes = 48 << 10, kTaskBytes = 1 << 20;

  Index rows_in(Index group) const { return min(kRows, job_.rows - group * kRows); }
  uint8_t* packed(Index group) const {
    return reinterpret_cast<uint8_t*>(workers_.shared()) + group * kRows * blocks_ * kRowBytes;
  }

  void pack(Index group, float* whole_blocks) const {
    const Index rows = rows_in(group), inputs = layer_.inputs, padding = blocks_ * kDepth - inputs;
    uint8_t* const first = packed(group);
    for (Index row = 0; row < rows; ++row) {
      const float* x = job_.x + (group * kRows + row) * job_.x_stride;
      if (layer_.norm.scale || padding) {
        if (layer_.norm.scale) normalise_row(x, layer_.norm, inputs, whole_blocks);
        else __builtin_memcpy(whole_blocks, x, inputs * sizeof(float));
        __builtin_memset(whole_blocks + inputs, 0, padding * sizeof(float));
        x = whole_blocks;
      }
      if constexpr (F == Format::int7) {
        quantise_int7_row(x, blocks_ * kDepth, whole_blocks, reinterpret_cast<Int7Block*>(first) + row, rows);
      } else {
        for (Index block = 0; block < blocks_; ++block, x += kBlock) {
          uint8_t* const to = first + (block * rows + row) * kRowBytes;
          if constexpr (kQuantised) quantise_inputs(x, *reinterpret_cast<QuantisedBlock*>(to));
          else copy_inputs(x, reinterpret_cast<float*>(to));
        }
      }
    }
  }

  static COREVOICE_INLINE void copy_inputs(const float* x, float* to) {
    COREVOICE_UNROLL for (Index i = 0; i < kBlock; i += kLanes)
      store(to + i, F == Format::bf16_products ? rounded_to_bf16(load(x + i)) : load(x + i));
    if constexpr (F == Format::bf16_products && kHasBf16Products)
      for (Index i = 0; i < kBlock; i += 2) write(to + i, read<uint32_t>(to + i) >> 16 | (read<uint32_t>(to + i + 1) & 0xffff0000));
  }

  void multiply(Index first_group, Index end_group, Index first_panel, Index end_panel, uint8_t* widened) const {
    alignas(64) float sums[kRows * kLinearPanel];
    const Index passes = (end_group - first_group) * kLinearPanelVecs / vecs_for(int(rows_in(first_group)));
    for (Index panel = first_panel; panel < end_panel; ++panel) {
      const uint8_t *const weights = layer_.weights + panel * panel_bytes_, *const codes = weights + blocks_ * scale_bytes(F);
      const Index turns = passes * blocks_ * (F == Format::int7 ? kInt7Words / 2 : 1);
      // A single pass stays ahead of the codes, which begin after the scales. Several passes fetch the next panel.
      Prefetcher prefetch = Prefetcher::over(passes == 1 ? codes + kAhead : weights + panel_bytes_, panel_bytes_, turns);
      if (widens_) widen_codes(codes, blocks_, widened);
      for (Index group = first_group; group < end_group; ++group) {
        const Index rows = rows_in(group);
        if constexpr (F == Format::int7) {
          prefetch_outputs(group * kRows, rows, panel);
          const auto* const x = reinterpret_cast<const Int7Block*>(packed(group));
          if (kHasBf16Products && rows == kRows && has_half_width_units()) multiply_int7<kRows, kHasBf16Products>(x, weights, blocks_, sums, prefetch);
          else with_rows<kRows>(rows, [&](auto n) { multiply_int7<decltype(n)::value>(x, weights, blocks_, sums, prefetch); });
        } else if constexpr (kQuantised) {
          const auto* const x = reinterpret_cast<const QuantisedBlock*>(packed(group));
          if (F == Format::int8 || widens_)
            with_rows<kRows>(rows, [&](auto n) {
              multiply_integers<Format::int8, decltype(n)::value>(x, weights, widens_ ? widened : codes, blocks_, sums, prefetch);
            });
          else
            with_rows<kMostInt4Rows>(rows, [&](auto n) {
              multiply_integers<F, decltype(n)::value>(x, weights, codes, blocks_, sums, prefetch);
            });
        } else {
          constexpr Format kProduct = F == Format::bf16_products && !kHasBf16Products ? Format::bf16 : F;
          multiply_panel<kProduct>(reinterpret_cast<const float*>(packed(group)), rows, weights, blocks_ * kBlock, sums, prefetch);
        }
        finish(sums, group * kRows, rows, panel);
      }
    }
  }

  // Each row's lie far from the next row's, where the hardware does not look.
  void prefetch_outputs(Index first_row, Index rows, Index panel) const {
    const Index width = panel_outputs();
    for (Index row = first_row; row < first_row + rows; ++row)
      for (Index column = panel * width; column < min((panel + 1) * width, layer_.outputs); column += 16)
        prefetch_l2(job_.out + row * job_.out_stride + column);
  }

  // Each step is a short loop over the whole tile, whose turns the CPU can overlap.
  void finish(float* sums, Index first_row, Index rows, Index panel) const {
    const Index size = rows * kLinearPanel;
    if (layer_.bias) {
      const float* const bias = layer_.bias + panel * kLinearPanel;
      for (Index at = 0; at < size; at += kLanes) store(sums + at, load(sums + at) + load(bias + at % kLinearPanel));
    }
    activate(sums, size, layer_.activation);

    const Index width = panel_outputs(), first = panel * width, columns = min(width, layer_.outputs - first);
    const Index stride = job_.out_stride, start = first_row * stride + first;
    float* out = job_.out + start;
    const float* residual = job_.residual ? job_.residual + start : nullptr;
    for (const float* sum = sums; sum != sums + size; sum += kLinearPanel, out += stride) {
      Index c = 0;
      if (residual) {
        for (; c + kLanes <= columns; c += kLanes) store(out + c, load(sum + c) + load(residual + c));
        for (; c < columns; ++c) out[c] = sum[c] + residual[c];
        residual += stride;
      } else {
        for (; c + kLanes <= columns; c += kLanes) store(out + c, load(sum + c));
        for (; c < columns; ++c) out[c] = sum[c];
      }
    }
  }

  // A gated panel has the gates in its first half, and leaves its outputs there.
  Index panel_outputs() const {
    const bool gated = layer_.activation == Activation::glu || layer_.activation == Activation::swiglu;
    return gated ? kLinearPanel / 2 : kLinearPanel;
  }

  static constexpr Index kAhead = 4096;

  const Linear& job_;
  const Layer& layer_;
  Workers& workers_;
  const Index blocks_, panel_bytes_, groups_;
  const bool widens_;
};

inline void linear(const Linear& job, Workers& workers) {
  switch (job.layer.format) {
    case Format::fp32: return LinearProduct<Format::fp32>(job, workers).run();
    case Format::fp16: return LinearProduct<Format::fp16>(job, workers).run();
    case Format::bf16: return LinearProduct<Format::bf16>(job, workers).run();
    case Format::bf16_products: return LinearProduct<Format::bf16_products>(job, workers).run();
    case Format::int8: return LinearProduct<Format::int8>(job, workers).run();
    case Format::int4: return LinearProduct<Format::int4>(job, workers).run();
    case Format::int7: return LinearProduct<Format::int7>(job, workers).run();
  }
}

inline void quantise(const Quantisation& job, Workers& workers) {
  if (job.format == Format::int7) quantise_int7_weights(job, workers);
  else quantise_blocks(job, workers);
}

}  // namespace corevoice::COREVOICE_TARGET
