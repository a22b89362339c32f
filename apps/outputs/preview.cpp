// SPDX-License-Identifier: Apache-2.0
#include "outputs/preview.h"

#include "common/parallel.h"
#include "io/pictures/png_writer.h"
#include "streaming/output.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace cudaseg::app
{
namespace
{

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour      OutlineColour{ 255, 210, 0 };
constexpr Colour      ObjectColour{ 0, 230, 60 }; // It stands out from pink and purple.
constexpr Colour      OutsideColour{ 20, 40, 110 };
constexpr double      OutlineOpacity = 0.6;
constexpr double      OutsideOpacity = 0.5;
constexpr double      TintOpacity = 0.35;
constexpr std::size_t PanelGap = 8;
constexpr double      ShortestSide = 512;  // The least length of the longest axis, in pixels.
constexpr double      LongestSide = 4096;  // The greatest width or height of the whole picture.
constexpr double      RegionDiameter = 16; // What a typical region is enlarged to, so that outlines stay thin.

using Panel = Preview::Panel;

/** Whether an axis runs towards the head or the face, which belong at the top. */
bool
RunsUpwards(const Geometry & geometry, unsigned axis)
{
  const auto [left, posterior, superior] = geometry.axes[axis];
  if (geometry.size[2] == 1 || !geometry.isPlaced || geometry.geoReference)
  {
    return false;
  }
  return std::abs(superior) > std::abs(posterior) ? superior > 0 : posterior < 0;
}

/** Its samples are allocated but not touched, so that they cost nothing if the run is refused. */
Panel
MakePanel(const Image & header, unsigned bands, unsigned across, unsigned down)
{
  const auto & size = header.geometry.size;
  const auto   thinning = [](std::size_t length) { return 1 + (length - 1) / static_cast<std::size_t>(LongestSide); };
  const std::size_t step = std::max(thinning(size[across]), thinning(size[down]));
  Panel             panel{ across, down, step, 1 + (size[across] - 1) / step, 1 + (size[down] - 1) / step, {}, {} };
  Geometry          grid;
  grid.size = { panel.columns, panel.rows, 1 };
  panel.labels = MakeImage(grid, SampleType::UInt32);
  panel.values = MakeHeader(grid, header.type);
  panel.values.bands = bands;
  panel.values.Allocate();
  return panel;
}

/** Calls `visit(index in the panel, index in the slab)` for each voxel that the two share. */
template <typename TVisit>
void
ForEachSharedVoxel(const Panel &    panel,
                   const Geometry & geometry,
                   std::size_t      first,
                   const Image &    slab,
                   const TVisit &   visit)
{
  const auto &                     size = geometry.size;
  const std::array<std::size_t, 3> stride{ 1, size[0], size[0] * size[1] };
  const unsigned                   normal = 3 - panel.across - panel.down;
  const bool                       flip = RunsUpwards(geometry, panel.down);
  const std::size_t                firstVoxel = first * geometry.LayerVoxels();
  // A row of a panel lies in one layer.
  for (std::size_t row = 0; row < panel.rows; ++row)
  {
    const std::size_t start =
      size[normal] / 2 * stride[normal] + (flip ? panel.rows - 1 - row : row) * panel.step * stride[panel.down];
    for (std::size_t column = 0;
         start >= firstVoxel && start - firstVoxel < slab.geometry.VoxelCount() && column < panel.columns;
         ++column)
    {
      visit(row * panel.columns + column, start - firstVoxel + column * panel.step * stride[panel.across]);
    }
  }
}

/** The values shown as black and white: all but the extreme half per cent at each end of the voxels that are not
 * shaded. */
std::pair<double, double>
ChooseWindow(const std::vector<Panel> & panels, bool areObjects)
{
  constexpr std::size_t EnoughSamples = 1 << 16;
  std::vector<double>   samples;
  for (const Panel & panel : panels)
  {
    // One more than a multiple of three, to visit each channel in turn.
    const std::size_t count = panel.labels.SampleCount();
    const std::size_t step = count / EnoughSamples * 3 + 1;
    for (std::size_t i = 0; i < 3 * count; i += step)
    {
      double value = 0;
      LoadSamples(panel.values, panel.values.bands == 3 ? i : i / 3, 1, &value);
      if ((areObjects || panel.labels.Data<std::uint32_t>()[i / 3] != 0) && std::isfinite(value))
      {
        samples.push_back(value);
      }
    }
  }
  if (samples.empty())
  {
    return { 0, 1 };
  }
  std::sort(samples.begin(), samples.end());
  std::size_t cut = samples.size() / 200;
  if (samples[cut] == samples[samples.size() - 1 - cut])
  {
    cut = 0;
  }
  const double low = samples[cut];
  const double high = samples[samples.size() - 1 - cut];
  return low < high ? std::pair(low, high) : std::pair(low - 1, high + 1);
}

/** Chooses how many pixels of the picture stand for one physical unit. */
double
ChooseScale(const std::vector<Panel> & panels, const Geometry & geometry)
{
  const auto extent = [&](unsigned axis) { return static_cast<double>(geometry.size[axis]) * geometry.spacing[axis]; };
  double     width = 0;
  double     height = 0;
  double     longest = 0;
  double     labelledLength = 0;
  double     crossings = 1;
  for (const Panel & panel : panels)
  {
    width += extent(panel.across);
    height = std::max(height, extent(panel.down));
    longest = std::max({ longest, extent(panel.across), extent(panel.down) });
    const auto * const labels = panel.labels.Data<std::uint32_t>();
    for (std::size_t i = 1; i < panel.labels.SampleCount(); ++i)
    {
      if (labels[i] != 0)
      {
        labelledLength += geometry.spacing[panel.across] * static_cast<double>(panel.step);
        crossings += labels[i] != labels[i - 1] ? 1 : 0;
      }
    }
  }
  // Zooms are in pixels for each voxel of the finest axis. A whole number keeps voxels equally wide.
  const double voxel = geometry.FinestSpacing();
  const double regionWidth = std::max(labelledLength / crossings, voxel);
  const double wanted = std::ceil(voxel * std::max(ShortestSide / longest, RegionDiameter / regionWidth));
  const double allowed = voxel * LongestSide / std::max(width, height);
  return std::min(wanted, allowed >= 1 ? std::floor(allowed) : allowed) / voxel;
}

Colour
Blend(Colour colour, const Colour & over, double opacity)
{
  for (unsigned c = 0; c < 3; ++c)
  {
    colour[c] = static_cast<std::uint8_t>(colour[c] + opacity * (over[c] - colour[c]));
  }
  return colour;
}

/** A panel at the size that it has in the picture. */
class PanelPainter
{
public:
  PanelPainter(const Panel &             panel,
               std::pair<double, double> window,
               std::size_t               width,
               std::size_t               height,
               bool                      areObjects,
               const Legend *            legend)
    : m_Panel(panel)
    , m_Legend(legend)
    , m_AreObjects(areObjects)
    , m_Window(window)
    , m_Column(Sources(width, panel.columns))
    , m_Row(Sources(height, panel.rows))
  {}

  std::size_t
  Width() const
  {
    return m_Column.size() - 1;
  }

  std::size_t
  Height() const
  {
    return m_Row.size() - 1;
  }

  void
  DrawRow(std::size_t y, Colour * out) const
  {
    const std::size_t     bands = m_Panel.values.bands;
    const std::size_t     start = m_Row[y] * m_Panel.columns;
    const std::uint32_t * here = m_Panel.labels.Data<std::uint32_t>() + start;
    const std::uint32_t * below = m_Panel.labels.Data<std::uint32_t>() + m_Row[y + 1] * m_Panel.columns;
    std::vector<double>   values(m_Panel.columns * bands);
    LoadSamples(m_Panel.values, start * bands, values.size(), values.data());
    Colour colour{};
    for (std::size_t x = 0; x < Width(); ++x)
    {
      const std::size_t column = m_Column[x];
      if (x == 0 || column != m_Column[x - 1])
      {
        for (unsigned c = 0; c < 3; ++c)
        {
          const double level =
            (values[column * bands + (bands == 3 ? c : 0)] - m_Window.first) / (m_Window.second - m_Window.first);
          colour[c] = static_cast<std::uint8_t>(level > 0 ? 255 * std::min(level, 1.0) : 0);
        }
        colour = here[column] == 0 && !m_AreObjects ? Blend(colour, OutsideColour, OutsideOpacity) : colour;
        if (here[column] != 0 && m_Legend != nullptr)
        {
          const std::array<unsigned, 3> own = m_Legend->ColourOf(here[column]);
          Colour                        tint{};
          std::copy(own.begin(), own.end(), tint.begin());
          colour = Blend(colour, tint, TintOpacity);
        }
      }
      const bool isOutline = here[column] != here[m_Column[x + 1]] || here[column] != below[column];
      out[x] = !isOutline ? colour : (m_AreObjects ? ObjectColour : Blend(colour, OutlineColour, OutlineOpacity));
    }
  }

private:
  /** The voxel under each pixel. One entry past the end repeats the last, so the panel's own edge is not an outline. */
  static std::vector<std::size_t>
  Sources(std::size_t pixels, std::size_t voxels)
  {
    std::vector<std::size_t> source(pixels + 1);
    for (std::size_t i = 0; i <= pixels; ++i)
    {
      source[i] = std::min(i, pixels - 1) * voxels / pixels;
    }
    return source;
  }

  const Panel &             m_Panel;
  const Legend *            m_Legend;
  bool                      m_AreObjects;
  std::pair<double, double> m_Window;
  std::vector<std::size_t>  m_Column;
  std::vector<std::size_t>  m_Row;
};

} // namespace

Preview::Preview(const Image & header, std::vector<unsigned> bands, bool areObjects)
  : m_Geometry(header.geometry)
  , m_Bands(std::move(bands))
  , m_AreObjects(areObjects)
{
  const auto & size = m_Geometry.size;
  for (const auto & [across, down] : { std::pair(0U, 1U), std::pair(0U, 2U), std::pair(1U, 2U) })
  {
    if (size[2] == 1 ? down == 1 : size[across] > 1 && size[down] > 1)
    {
      m_Panels.push_back(MakePanel(header, m_Bands.size(), across, down));
    }
  }
  if (m_Panels.empty())
  {
    m_Panels.push_back(MakePanel(header, m_Bands.size(), size[0] > 1 ? 0 : 1, 2));
  }
}

double
Preview::MemoryBytes() const
{
  double bytes = 0;
  for (const Panel & panel : m_Panels)
  {
    bytes += panel.labels.ClaimedBytes() + panel.values.ClaimedBytes();
  }
  return bytes;
}

void
Preview::AddInput(std::size_t first, const Image & slab)
{
  for (const Panel & panel : m_Panels)
  {
    const std::size_t bytes = SizeOf(slab.type);
    ForEachSharedVoxel(panel, m_Geometry, first, slab, [&](std::size_t to, std::size_t from) {
      for (std::size_t i = 0; i < m_Bands.size(); ++i)
      {
        std::memcpy(panel.values.Data<char>() + (to * m_Bands.size() + i) * bytes,
                    slab.Data<char>() + (from * slab.bands + m_Bands[i]) * bytes,
                    bytes);
      }
    });
  }
}

void
Preview::SetThinnedInput(const Image & values)
{
  m_Panels.front().values.samples = values.samples;
}

void
Preview::AddLabels(std::size_t first, const Image & slab)
{
  for (const Panel & panel : m_Panels)
  {
    VisitLabelType(slab.type, [&](auto zero) {
      ForEachSharedVoxel(panel, m_Geometry, first, slab, [&](std::size_t to, std::size_t from) {
        const std::uint64_t label = slab.Data<decltype(zero)>()[from];
        panel.labels.Data<std::uint32_t>()[to] = label == 0 ? 0 : 1 + (label - 1) % UINT32_MAX;
      });
    });
  }
}

void
Preview::Write(const OutputFile & file, std::uint64_t memoryBytes, double & waitedSeconds, const Legend * legend) const
{
  const double scale = ChooseScale(m_Panels, m_Geometry);
  const auto   window = ChooseWindow(m_Panels, m_AreObjects);
  const auto   pixels = [&](unsigned axis) {
    const double length = static_cast<double>(m_Geometry.size[axis]) * m_Geometry.spacing[axis] * scale;
    return static_cast<std::size_t>(length > 1 ? std::round(length) : 1);
  };

  Image picture;
  picture.bands = 3;
  picture.isRgb = true;
  auto & size = picture.geometry.size;
  size[0] = PanelGap * (m_Panels.size() - 1);
  std::vector<PanelPainter> painters;
  for (const Panel & panel : m_Panels)
  {
    const PanelPainter & painter =
      painters.emplace_back(panel, window, pixels(panel.across), pixels(panel.down), m_AreObjects, legend);
    size[0] += painter.Width();
    size[1] = std::max(size[1], painter.Height());
  }

  constexpr std::size_t BandRows = 64;
  Output                output(CreatePng(picture, file, memoryBytes), waitedSeconds);
  for (std::size_t first = 0; first < size[1]; first += BandRows)
  {
    const Image band = picture.MakeSlab(std::min(BandRows, size[1] - first));
    std::memset(band.samples.get(), 0, band.ByteCount());
    ParallelFor(band.Depth(), [&](std::size_t i) {
      Colour * out = band.Data<Colour>() + i * size[0];
      for (const PanelPainter & painter : painters)
      {
        const std::size_t top = (size[1] - painter.Height()) / 2;
        if (first + i >= top && first + i - top < painter.Height())
        {
          painter.DrawRow(first + i - top, out);
        }
        out += painter.Width() + (&painter != &painters.back() ? PanelGap : 0);
      }
    });
    output.Append(band);
  }
  output.Close();
}

} // namespace cudaseg::app
