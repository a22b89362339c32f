// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/threshold/threshold.h"

#include "filters/threshold/rules.h"

#include <algorithm>

namespace cudaseg
{
namespace
{
void
RequireType(ConstPixels input, ElementType type)
{
  if (!(input.Type() == type))
  {
    throw Error(ErrorKind::InvalidInput, "all parts of an image must have the pixel type of its histogram");
  }
}
} // namespace

void
MarkAbove(Context &       context,
          ConstPixels     input,
          uint8_t *       output,
          int64_t         count,
          double          threshold,
          const uint8_t * present)
{
  if (std::isnan(threshold))
  {
    throw Error(ErrorKind::InvalidInput, "the threshold must be a number, not NaN");
  }
  if (count > 0)
  {
    Dispatch(context, [&](auto executor) { threshold::Mark(executor, { input, count, present }, threshold, output); });
  }
}

OtsuHistogram::OtsuHistogram(ElementType type)
  : m_Type(type)
{
  ConstPixels(nullptr, type).Visit(PixelTypes{}, [&](const auto * pixels) {
    using Limits = std::numeric_limits<Pointee<decltype(pixels)>>;
    if (!NeedsRange())
    {
      m_Minimum = Limits::lowest();
      m_Maximum = Limits::max();
    }
  });
}

void
OtsuHistogram::AddToRange(Context & context, ConstPixels input, int64_t count, const uint8_t * present)
{
  RequireType(input, m_Type);
  if (!m_Counts.empty())
  {
    throw Error(ErrorKind::InvalidInput, "a histogram's range must be complete before its pixels are counted");
  }
  if (NeedsRange() && count > 0)
  {
    const threshold::Range range =
      Dispatch(context, [&](auto executor) { return threshold::FindRange(executor, { input, count, present }); });
    m_Minimum = std::min(m_Minimum, range.minimum + 0.0); // -0 becomes +0, whichever of them was met first.
    m_Maximum = std::max(m_Maximum, range.maximum + 0.0);
  }
}

void
OtsuHistogram::Add(Context & context, ConstPixels input, int64_t count, const uint8_t * present)
{
  RequireType(input, m_Type);
  if (m_Minimum <= m_Maximum && count > 0)
  {
    const threshold::Bins bins(m_Type, m_Minimum, m_Maximum);
    m_Counts.resize(bins.count);
    Dispatch(context,
             [&](auto executor) { threshold::CountBins(executor, { input, count, present }, bins, m_Counts); });
  }
}

double
OtsuHistogram::Threshold() const
{
  if (std::all_of(m_Counts.begin(), m_Counts.end(), [](uint64_t count) { return count == 0; }))
  {
    throw Error(ErrorKind::InvalidInput, "Otsu's threshold needs a pixel that is finite and not missing");
  }
  return threshold::Bins(m_Type, m_Minimum, m_Maximum).Otsu(m_Counts);
}

double
OtsuThreshold(Context & context, ConstPixels input, int64_t count, const uint8_t * present)
{
  OtsuHistogram otsu(input.Type());
  otsu.AddToRange(context, input, count, present);
  otsu.Add(context, input, count, present);
  return otsu.Threshold();
}
} // namespace cudaseg
