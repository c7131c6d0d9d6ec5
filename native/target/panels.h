// How the convolutions keep activations between their steps.
#pragma once

#include "simd.h"

namespace corevoice::COREVOICE_TARGET {

// Rows are stored in groups of this many; every target's kTileRows divides it.
constexpr Index kGroup = 12;

// A matrix whose rows are cut into panels of kPanel channels, so that a register tile finds
// all of its rows at fixed offsets from one pointer.
struct Panels {
  float* data;
  Index panel_stride, group_stride;

  // [groups][panels][kGroup][kPanel]: a product reads each group front to back.
  static Panels grouped(float* data, Index channels) { return {data, kGroup * kPanel, kGroup * channels}; }

  float* at(Index row, Index channel) const {
    const size_t r = row, c = channel;
    return data + r / kGroup * group_stride + c / kPanel * panel_stride + r % kGroup * kPanel + c % kPanel;
  }
};

}  // namespace corevoice::COREVOICE_TARGET
