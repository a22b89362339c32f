// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/nuclei/nuclei.h"

#include "nuclei/painting/painting.h"
#include "nuclei/tiles/store.h"
#include "primitives/label_range.h"

namespace cudaseg
{
namespace
{
constexpr double Pi = 3.14159265358979323846;

Nucleus
Describe(const nuclei::Record &        record,
         uint64_t                      label,
         const nuclei::Grid &          grid,
         const std::array<double, 2> & pixelSize)
{
  const double scaleX = grid.x.Ratio() / nuclei::Steps;
  const double scaleY = grid.y.Ratio() / nuclei::Steps;
  const double length = scaleX * pixelSize[0]; // Working pixels are square.
  const double excess = record.GetEllipse().Excess();
  const double angle = std::atan2(record.shear, record.stretch) / 2;
  Nucleus      nucleus{ label,
                        { record.x * scaleX, record.y * scaleY },
                        (record.mean + excess) * length,
                        (record.mean - excess) * length,
                        angle < 0 ? angle + Pi : angle,
                        record.area,
                        record.area * pixelSize[0] * pixelSize[1],
                        record.score,
                        grid.values.ToImage(record.stain),
                        record.isCut != 0,
                        {} };
  for (int k = 0; k < nuclei::Directions; ++k)
  {
    const nuclei::Offset corner = record.Corner(k);
    nucleus.outline[k] = { nucleus.centre[0] + corner.x * scaleX, nucleus.centre[1] + corner.y * scaleY };
  }
  return nucleus;
}
} // namespace

Nuclei::Nuclei(std::shared_ptr<const nuclei::Store> store, const NucleusOptions & options)
  : m_Store(std::move(store))
  , m_PixelSize(options.pixelSize[0] > 0 ? options.pixelSize : std::array<double, 2>{ 1, 1 })
  , m_HasPixelSize(options.pixelSize[0] > 0)
  , m_DabThreshold(options.stain == Stain::HDab ? std::optional(options.dabThreshold) : std::nullopt)
{}

std::array<double, 2>
Nuclei::Radii() const
{
  if (!m_Store)
  {
    return {};
  }
  const double pixel = m_Store->GetGrid().x.Ratio() * m_PixelSize[0];
  return { m_Store->Radii()[0] * pixel, m_Store->Radii()[1] * pixel };
}

uint64_t
Nuclei::Count() const
{
  return m_Store ? m_Store->Count() : 0;
}

std::vector<Nucleus>
Nuclei::Read(uint64_t firstLabel, uint64_t count) const
{
  std::vector<Nucleus> nuclei;
  if (count == 0)
  {
    return nuclei;
  }
  if (firstLabel < 1 || firstLabel > Count() || count > Count() - (firstLabel - 1))
  {
    throw Error(ErrorKind::InvalidInput,
                "there is no nucleus " + std::to_string(firstLabel < 1 ? 0 : std::max(firstLabel, Count() + 1)) +
                  "; the labels run from 1 to " + std::to_string(Count()));
  }
  nuclei.reserve(count);
  for (const nuclei::Record & record : m_Store->Read(firstLabel - 1, count))
  {
    nuclei.push_back(Describe(record, firstLabel + nuclei.size(), m_Store->GetGrid(), m_PixelSize));
    nuclei.back().dab = m_DabThreshold ? record.other : 0;
    nuclei.back().isPositive = m_DabThreshold && record.other >= *m_DabThreshold;
  }
  return nuclei;
}

SizeSpread
Nuclei::Spread() const
{
  SizeSpread spread;
  if (!m_Store || m_Store->Areas().empty())
  {
    return spread;
  }
  const double pixelArea = m_PixelSize[0] * m_PixelSize[1];
  uint64_t     pixels = 0;
  for (const auto & [area, count] : m_Store->Areas())
  {
    spread.count += count;
    pixels += area * count;
  }
  spread.meanArea = static_cast<double>(pixels) * pixelArea / static_cast<double>(spread.count);

  constexpr std::array<uint64_t, 5> Percents{ 10, 25, 50, 75, 90 };
  double                            squares = 0;
  uint64_t                          seen = 0;
  size_t                            next = 0;
  for (const auto & [area, count] : m_Store->Areas())
  {
    const double difference = area * pixelArea - spread.meanArea;
    squares += difference * difference * static_cast<double>(count);
    for (seen += count; next < Percents.size() && 100 * seen >= Percents[next] * spread.count; ++next)
    {
      spread.diameters[next] = 2 * std::sqrt(area * pixelArea / Pi);
    }
  }
  spread.areaDeviation = std::sqrt(squares / static_cast<double>(spread.count));
  return spread;
}

void
Nuclei::Paint(Context & context, const NucleusSource & source, const Box & box, Pixels labels) const
{
  labels.Visit(LabelTypes{}, [](auto *) {});
  RequireLabelsFit(Count(), labels.Type(), "nuclei");
  if (box.width < 0 || box.height < 0 || box.Within(source.Whole()).Count() != box.Count())
  {
    throw Error(ErrorKind::InvalidInput, "the box to paint is not within the image");
  }
  // It paints a band of rows at a time, so that few records are in memory.
  const nuclei::Grid grid = m_Store ? m_Store->GetGrid() : nuclei::Grid{};
  const int64_t      height = nuclei::TileSize * grid.y.step / nuclei::Axis::One;
  for (int64_t y = box.y; y < box.Bottom(); y += height)
  {
    const Box band = Box{ box.x, y, box.width, height }.Within(box);
    const auto [first, end] = m_Store ? m_Store->Around(y, band.Bottom()) : std::pair<uint64_t, uint64_t>{};
    nuclei::Paint(context,
                  source,
                  grid,
                  band,
                  end > first ? m_Store->Read(first, end - first) : std::vector<nuclei::Record>{},
                  first + 1,
                  labels + (y - box.y) * box.width);
  }
}
} // namespace cudaseg
