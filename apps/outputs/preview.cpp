// SPDX-License-Identifier: Apache-2.0
#include "outputs/preview.h"

#include "common/parallel.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace cudaseg::app
{
namespace
{

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour      OutlineColour{ 255, 210, 0 };
constexpr Colour      OutsideColour{ 20, 40, 110 };
constexpr double      OutlineOpacity = 0.6;
constexpr double      OutsideOpacity = 0.5;
constexpr std::size_t PanelGap = 8;
constexpr double      ShortestSide = 512;  // Of the longest axis, in pixels.
constexpr double      LongestSide = 4096;  // Of the whole picture.
constexpr double      RegionDiameter = 16; // What a typical region is enlarged to, so that outlines stay thin.

/** A central slice, thinned to what the picture can show. */
struct Panel
{
  unsigned                   across;
  unsigned                   down;
  std::size_t                step = 1;
  std::size_t                columns = 0;
  std::size_t                rows = 0;
  std::vector<std::uint64_t> labels;
  std::vector<double>        values; // Three for each label.
};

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

Panel
ExtractPanel(const Image & input, const Image & labels, unsigned across, unsigned down)
{
  const auto &                     size = labels.geometry.size;
  const std::array<std::size_t, 3> stride{ 1, size[0], size[0] * size[1] };
  const unsigned                   normal = 3 - across - down;
  const bool                       flip = RunsUpwards(labels.geometry, down);
  const auto thinning = [](std::size_t length) { return 1 + (length - 1) / static_cast<std::size_t>(LongestSide); };

  Panel panel{ across, down, std::max(thinning(size[across]), thinning(size[down])), 0, 0, {}, {} };
  panel.columns = 1 + (size[across] - 1) / panel.step;
  panel.rows = 1 + (size[down] - 1) / panel.step;
  const auto forEachVoxel = [&](auto && visit) {
    for (std::size_t row = 0; row < panel.rows; ++row)
    {
      const std::size_t start =
        size[normal] / 2 * stride[normal] + (flip ? panel.rows - 1 - row : row) * panel.step * stride[down];
      for (std::size_t column = 0; column < panel.columns; ++column)
      {
        visit(start + column * panel.step * stride[across]);
      }
    }
  };
  panel.labels.reserve(panel.columns * panel.rows);
  panel.values.reserve(panel.columns * panel.rows * 3);
  VisitLabelType(labels.type, [&](auto zero) {
    forEachVoxel([&](std::size_t voxel) { panel.labels.push_back(labels.Data<decltype(zero)>()[voxel]); });
  });
  forEachVoxel([&](std::size_t voxel) {
    std::array<double, 3> value{};
    LoadSamples(input, voxel * input.bands, input.isRgb ? 3 : 1, value.data());
    for (unsigned c = 0; c < 3; ++c)
    {
      panel.values.push_back(value[input.isRgb ? c : 0]);
    }
  });
  return panel;
}

std::vector<Panel>
ExtractPanels(const Image & input, const Image & labels)
{
  const auto &       size = labels.geometry.size;
  std::vector<Panel> panels;
  for (const auto & [across, down] : { std::pair(0U, 1U), std::pair(0U, 2U), std::pair(1U, 2U) })
  {
    if (size[2] == 1 ? down == 1 : size[across] > 1 && size[down] > 1)
    {
      panels.push_back(ExtractPanel(input, labels, across, down));
    }
  }
  if (panels.empty())
  {
    panels.push_back(ExtractPanel(input, labels, size[0] > 1 ? 0 : 1, 2));
  }
  return panels;
}

/** The values shown as black and white: all but the extreme half per cent at each end of the labelled voxels. */
std::pair<double, double>
ChooseWindow(const std::vector<Panel> & panels)
{
  constexpr std::size_t EnoughSamples = 1 << 16;
  std::vector<double>   samples;
  for (const Panel & panel : panels)
  {
    // One more than a multiple of three, to visit each channel in turn.
    const std::size_t step = panel.labels.size() / EnoughSamples * 3 + 1;
    for (std::size_t i = 0; i < panel.values.size(); i += step)
    {
      if (panel.labels[i / 3] != 0 && std::isfinite(panel.values[i]))
      {
        samples.push_back(panel.values[i]);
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

/** Picture pixels for each physical unit. */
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
    for (std::size_t i = 1; i < panel.labels.size(); ++i)
    {
      if (panel.labels[i] != 0)
      {
        labelledLength += geometry.spacing[panel.across] * static_cast<double>(panel.step);
        crossings += panel.labels[i] != panel.labels[i - 1] ? 1 : 0;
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

void
DrawPanel(const Panel &             panel,
          std::pair<double, double> window,
          std::size_t               left,
          std::size_t               top,
          std::size_t               width,
          std::size_t               height,
          Image &                   picture)
{
  const auto blend = [](Colour colour, const Colour & over, double opacity) {
    for (unsigned c = 0; c < 3; ++c)
    {
      colour[c] = static_cast<std::uint8_t>(colour[c] + opacity * (over[c] - colour[c]));
    }
    return colour;
  };
  std::vector<Colour> colours(panel.labels.size());
  for (std::size_t i = 0; i < colours.size(); ++i)
  {
    for (unsigned c = 0; c < 3; ++c)
    {
      const double level = (panel.values[3 * i + c] - window.first) / (window.second - window.first);
      colours[i][c] = static_cast<std::uint8_t>(level > 0 ? 255 * std::min(level, 1.0) : 0);
    }
    colours[i] = panel.labels[i] == 0 ? blend(colours[i], OutsideColour, OutsideOpacity) : colours[i];
  }

  // One entry past the end repeats the last, so the picture's own edge is not an outline.
  const auto sources = [](std::size_t pixels, std::size_t voxels) {
    std::vector<std::size_t> source(pixels + 1);
    for (std::size_t i = 0; i <= pixels; ++i)
    {
      source[i] = std::min(i, pixels - 1) * voxels / pixels;
    }
    return source;
  };
  const auto column = sources(width, panel.columns);
  const auto row = sources(height, panel.rows);
  ParallelFor(height, [&](std::size_t y) {
    const std::size_t     start = row[y] * panel.columns;
    const std::uint64_t * here = &panel.labels[start];
    const std::uint64_t * below = &panel.labels[row[y + 1] * panel.columns];
    Colour * const        out = picture.Data<Colour>() + (top + y) * picture.geometry.size[0] + left;
    for (std::size_t x = 0; x < width; ++x)
    {
      const std::uint64_t label = here[column[x]];
      const Colour        colour = colours[start + column[x]];
      const bool          isOutline = label != here[column[x + 1]] || label != below[column[x]];
      out[x] = isOutline ? blend(colour, OutlineColour, OutlineOpacity) : colour;
    }
  });
}

} // namespace

Image
RenderPreview(const Image & input, const Image & labels)
{
  const Geometry &         geometry = labels.geometry;
  const std::vector<Panel> panels = ExtractPanels(input, labels);
  const double             scale = ChooseScale(panels, geometry);
  const auto               pixels = [&](unsigned axis) {
    const double length = static_cast<double>(geometry.size[axis]) * geometry.spacing[axis] * scale;
    return static_cast<std::size_t>(length > 1 ? std::round(length) : 1);
  };

  Image picture;
  picture.bands = 3;
  picture.isRgb = true;
  auto & size = picture.geometry.size;
  size[0] = PanelGap * (panels.size() - 1);
  for (const Panel & panel : panels)
  {
    size[0] += pixels(panel.across);
    size[1] = std::max(size[1], pixels(panel.down));
  }
  picture.Allocate();
  std::memset(picture.samples.get(), 0, picture.ByteCount());

  const auto  window = ChooseWindow(panels);
  std::size_t left = 0;
  for (const Panel & panel : panels)
  {
    const std::size_t height = pixels(panel.down);
    DrawPanel(panel, window, left, (size[1] - height) / 2, pixels(panel.across), height, picture);
    left += pixels(panel.across) + PanelGap;
  }
  return picture;
}

} // namespace cudaseg::app
