// Compiled once per instruction set, each time in the namespace COREVOICE_TARGET.
// These headers use no standard-library templates: the linker would share them between targets.
#include "conv_direct.h"
#include "conv_lean.h"
#include "conv_tiled.h"
#include "lstm.h"
#include "tiles.h"

namespace corevoice::COREVOICE_TARGET {

static void convolve(const Convolution& conv, Workers& workers) {
  switch (conv.method) {
    case Method::direct: return convolve_direct(conv, workers);
    case Method::winograd8: return TiledConvolution<Winograd8>(conv).run(workers);
    case Method::winograd8_lean: return LeanConvolution(conv).run(workers);
    case Method::fft16: return TiledConvolution<Fourier<16>>(conv).run(workers);
    case Method::fft32: return TiledConvolution<Fourier<32>>(conv).run(workers);
  }
}

extern const VocoderKernels vocoder;
const VocoderKernels vocoder = {convolve, lstm};

}  // namespace corevoice::COREVOICE_TARGET
