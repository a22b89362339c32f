// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "bindings.h"
#include "cudaseg/filters/distance/distance.h"
#include "cudaseg/filters/gaussian/gaussian.h"
#include "watershed/streaming/streamed.h"

namespace cudaseg::python
{
/** A watershed as Python asks for it. Its inputs are the values, the mask and the markers. */
struct Flooding
{
  Shape                 shape;
  std::array<double, 3> spacing{ 1, 1, 1 };
  std::string           valueType;
  std::string           labelType;
  std::optional<double> sigma;                 ///< Without it, the values are the relief.
  bool                  splitsObjects = false; ///< The mask is then the objects.
  bool                  hasMask = false;
  bool                  hasMarkers = false;
  bool                  fullyConnected = false;
  bool                  descendsBySlope = false;
  Labelling             labelling;

  WatershedJob
  Job() const
  {
    const ElementType values = TypeNamed(valueType);
    const bool        isKept = !splitsObjects && (!sigma || values == ElementType::Of<double>());
    return { shape,
             isKept ? values : ElementType::Of<float>(),
             TypeNamed(labelType),
             hasMask,
             hasMarkers,
             labelling.Merges(),
             labelling.lines };
  }

  WatershedOptions
  Options() const
  {
    WatershedOptions options{ fullyConnected };
    options.slopeSpacing = descendsBySlope ? std::optional(spacing) : std::nullopt;
    return options;
  }

  Workload
  Work() const
  {
    const WatershedJob job = Job();
    const double       reliefSeconds = sigma || splitsObjects ? cost::Everyday : 0;
    const uint64_t     inputBytes = splitsObjects ? 1 : TypeNamed(valueType).bytes;
    return HostWorkload(shape.Count(),
                        reliefSeconds + (job.NeedsGraph() ? cost::MergedWatershed : cost::Watershed),
                        inputBytes + job.labels.bytes * (hasMarkers ? 2 : 1));
  }

  /** The layers that smoothing needs on each side of a slab. */
  int64_t
  Margin() const
  {
    return sigma && shape.nz > 1 ? GaussianRadius(*sigma, spacing[2]) : 0;
  }
};

/** Makes slabs of the watershed's inputs from Python's. */
class Relief
{
public:
  Relief(Context & context, const Flooding & flooding, const ReadLayers & read)
    : m_Context(context)
    , m_Flooding(flooding)
    , m_Read(read)
    , m_Inputs(context)
  {}

  SlabSource
  Source()
  {
    const int64_t layers = LayersPerSlice(m_Flooding.shape);
    return { [this, layers](int64_t first, int64_t end) { return Read(first * layers, end * layers); },
             [this] { Release(); } };
  }

  WatershedInput
  Read(int64_t first, int64_t end)
  {
    const Flooding & flooding = m_Flooding;
    const Shape &    shape = flooding.shape;
    const int64_t    from = flooding.splitsObjects ? 0 : std::max<int64_t>(first - flooding.Margin(), 0);
    const int64_t    to = flooding.splitsObjects ? shape.nz : std::min(end + flooding.Margin(), shape.nz);
    const int64_t    skip = (first - from) * shape.Slice();
    if (!flooding.splitsObjects || !m_Heights) // The distance map is made once, whole.
    {
      Release();
      m_Inputs.Hold(m_Read(from, to));
    }
    const ConstPixels mask = m_Inputs[1].As<uint8_t>();
    WatershedInput    input{ m_Inputs[0].Get() + skip, (mask + skip).As<uint8_t>(), m_Inputs[2].Get() + skip };
    if (flooding.splitsObjects)
    {
      if (!m_Heights)
      {
        auto * distances = reinterpret_cast<float *>(m_Heights.emplace(m_Context, shape.Count() * 4).Data());
        Aside([&](Context & context) {
          SignedDistanceToContour(context, mask, distances, shape, { 0, flooding.spacing });
        });
      }
      input.relief = reinterpret_cast<const float *>(m_Heights->Data()) + skip;
    }
    else if (const auto sigma = flooding.sigma)
    {
      const ElementType type = flooding.Job().relief;
      const Pixels      heights(m_Heights.emplace(m_Context, (end - first) * shape.Slice() * type.bytes).Data(), type);
      Aside([&](Context & context) {
        GaussianGradientMagnitude(context,
                                  m_Inputs[0].Get(),
                                  heights,
                                  { shape.nx, shape.ny, to - from },
                                  { { *sigma, *sigma, *sigma }, flooding.spacing, { first - from, to - end } });
      });
      input.relief = { heights.Data(), type };
    }
    return input;
  }

private:
  /** Runs a filter that would take the whole range of the progress. It can still be cancelled. */
  template <typename TFilter>
  void
  Aside(const TFilter & filter)
  {
    const auto tick = [this](double) {
      m_Context.Tick();
      return true;
    };
    Context context({ m_Context.GetBackend(), m_Context.Threads(), m_Context.GetPlace(), tick, nullptr });
    filter(context);
    context.Synchronize();
  }

  void
  Release()
  {
    m_Heights.reset();
    m_Inputs.Release();
  }

  Context &                   m_Context;
  const Flooding &            m_Flooding;
  const ReadLayers &          m_Read;
  Inputs                      m_Inputs;
  std::optional<Buffer<char>> m_Heights;
};
} // namespace cudaseg::python
