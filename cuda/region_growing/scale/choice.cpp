// SPDX-License-Identifier: Apache-2.0
#include "region_growing/scale/choice.h"

#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/buffer.h"
#include "segmenter/input/input_reader.h"

#include <charconv>
#include <cmath>

namespace cudaseg::region_growing
{
namespace
{
/** The contrast of a usual 8-bit picture with three bands, which is what the shape weight is known from. */
constexpr double UsualContrast = 50;

/** Each rung has sqrt(2) times the scale of the one before. The first is the root of the contrast, at which a segment
 * has about five pixels in nearly any image, and at the last it has about a thousand. */
constexpr int Rungs = 10;

/** The local variance counts as level once it rises by no more than this share from one rung to the next. */
constexpr double LevelRise = 0.2;

/** The sample has one cell in ten, within these limits. */
constexpr int64_t FewestCells = 8;
constexpr int64_t MostCells = 32;

constexpr double CountTolerance = 0.07;
constexpr int    MostTries = 8;

double
ToThreeDigits(double value)
{
  char text[32];
  std::from_chars(text, std::to_chars(text, std::end(text), value, std::chars_format::scientific, 2).ptr, value);
  return value;
}

/** The scale that turns `count` segments into `wanted`, by the rule that their number falls as the scale to the 1.6. */
double
Extrapolated(double scale, double count, double wanted)
{
  const double root = std::sqrt(count / wanted);
  return scale * root * std::sqrt(std::sqrt(root));
}

int64_t
CellsToSample(int64_t cells)
{
  return std::min(cells, std::clamp(cells / 10, FewestCells, MostCells));
}

/** Cells that are spread evenly among those with at least half as many pixels present as the fullest. */
std::vector<Voxel>
PickCells(const Survey & survey)
{
  const uint32_t       most = *std::max_element(survey.presentInCell.begin(), survey.presentInCell.end());
  std::vector<int64_t> full;
  for (int64_t cell = 0; cell < survey.grid.Count(); ++cell)
  {
    if (2 * survey.presentInCell[cell] >= most)
    {
      full.push_back(cell);
    }
  }
  // Each pick lies at another place in its share of the list, so that the picks do not line up in one column.
  const int64_t      count = CellsToSample(static_cast<int64_t>(full.size()));
  std::vector<Voxel> picked;
  for (int64_t k = 0; k < count; ++k)
  {
    const int64_t first = k * static_cast<int64_t>(full.size()) / count;
    const int64_t length = (k + 1) * static_cast<int64_t>(full.size()) / count - first;
    picked.push_back(VoxelAt(survey.grid, full[first + (k * 618 + 500) % 1000 * length / 1000]));
  }
  return picked;
}

GrowingOptions
WithRungs(GrowingOptions options, double contrast)
{
  options.measure = true;
  options.minimumSize = 0;
  options.scales = { std::sqrt(contrast > 0 ? contrast : 1) };
  while (options.scales.size() < Rungs)
  {
    options.scales.push_back(options.scales.back() * std::sqrt(2.0));
  }
  return options;
}
} // namespace

double
ChooseUnit(const Survey & survey, const GrowingJob & job, const GrowingOptions & options)
{
  const bool isFine = !survey.isWhole && survey.contrast < static_cast<double>(job.bands);
  return survey.contrast > 0 && (options.scales.empty() || isFine) ? ToThreeDigits(survey.contrast / UsualContrast) : 1;
}

uint64_t
ScaleLadder::Bytes(const GrowingJob & job, const GrowingOptions & options)
{
  const Shape shape = Squeezed(job.shape);
  const Shape cell = CellFor(shape);
  const auto  cells = DivideUp(shape.nx, cell.nx) * DivideUp(shape.ny, cell.ny) * DivideUp(shape.nz, cell.nz);
  GrowingJob  sample = job;
  sample.shape = { cell.nx, cell.ny, cell.nz * CellsToSample(cells) };
  // The tables of all the rungs together have no more segments than one that has a segment for each pixel.
  GrowingOptions measuring = WithRungs(options, 1);
  measuring.scales.resize(1);
  return InMemoryBytes(sample, measuring) + sample.shape.Count() * (job.InputBytes() + /* zones twice, labels */ 12) +
         cell.nz * shape.Slice() * job.InputBytes();
}

ScaleLadder::ScaleLadder(Context &             context,
                         const GrowingSource & source,
                         const GrowingJob &    job,
                         GrowingOptions        options,
                         const Survey &        survey)
{
  // The cells are stacked into one image, with a zone for each. One that the image's edge cuts is moved inwards.
  const Shape              shape = Squeezed(job.shape);
  const Shape &            cell = survey.cell;
  const std::vector<Voxel> picked = PickCells(survey);
  const Shape              stack{ cell.nx, cell.ny, cell.nz * static_cast<int64_t>(picked.size()) };
  const int64_t            pixelBytes = job.bands * job.pixels.bytes;
  const Buffer<char>       pixels(context, stack.Count() * pixelBytes);
  const Buffer<uint8_t>    mask(context, stack.Count());
  std::vector<uint32_t>    zones;
  context.Fill(mask.Data(), 1, mask.Bytes());
  for (const Voxel & at : picked)
  {
    const int64_t      first = std::min(at.z * cell.nz, shape.nz - cell.nz);
    const GrowingInput input = source.read(first, first + cell.nz);
    const Window       window{
      { shape.nx, shape.ny, cell.nz },
      { std::min(at.x * cell.nx, shape.nx - cell.nx), std::min(at.y * cell.ny, shape.ny - cell.ny), 0 },
      cell
    };
    Crop(context, input.pixels.Data(), pixels.Data() + zones.size() * pixelBytes, pixelBytes, window);
    if (input.mask != nullptr)
    {
      Crop(context, input.mask, mask.Data() + zones.size(), 1, window);
    }
    zones.resize(zones.size() + cell.Count(), static_cast<uint32_t>(zones.size()));
  }

  options = WithRungs(std::move(options), survey.contrast);
  const Buffer<uint32_t> zoneBuffer(context, zones);
  const Buffer<uint32_t> labels(context, stack.Count());
  context.Synchronize();
  Context quiet(OptionsFor(context, context.GetPlace())); // The sample is no part of the filter's progress.
  const std::vector<SegmentTable> tables =
    GrowRegions(quiet,
                { { pixels.Data(), job.pixels }, job.bands, mask.Data(), nullptr, zoneBuffer.Data() },
                stack,
                options,
                std::vector<Pixels>(Rungs, labels.Data()));
  options.bandWeights.resize(job.bands, 1);
  for (const SegmentTable & table : tables)
  {
    double deviations = 0;
    double area = 0;
    for (uint64_t label = 1; label <= table.Count(); ++label)
    {
      area += static_cast<double>(table.Area(label));
      for (int64_t band = 0; band < job.bands; ++band)
      {
        deviations += options.bandWeights[band] * table.Deviation(label, band);
      }
    }
    const double count = std::max(static_cast<double>(table.Count()), 1.0);
    m_Rungs.push_back({ options.scales[m_Rungs.size()],
                        deviations / count,
                        static_cast<double>(survey.present) * count / std::max(area, 1.0) });
  }
}

double
ScaleLadder::NaturalScale() const
{
  // The rise from each rung to the next is placed at the first of them, and is interpolated between rungs.
  double riseBefore = 0;
  for (size_t k = 0; k + 1 < m_Rungs.size(); ++k)
  {
    const double rise = m_Rungs[k].localVariance > 0 ? m_Rungs[k + 1].localVariance / m_Rungs[k].localVariance - 1 : 0;
    if (rise <= LevelRise && k == 0)
    {
      return ToThreeDigits(m_Rungs[0].scale);
    }
    if (rise <= LevelRise)
    {
      const double share = (riseBefore - LevelRise) / (riseBefore - rise);
      return ToThreeDigits(m_Rungs[k - 1].scale + share * (m_Rungs[k].scale - m_Rungs[k - 1].scale));
    }
    riseBefore = rise;
  }
  return ToThreeDigits(m_Rungs[m_Rungs.size() - 2].scale);
}

double
ScaleLadder::ScaleFor(uint64_t segments) const
{
  // The cells cut large segments short, so the higher rungs say little about their number.
  constexpr size_t TrustedRungs = 7;
  const auto       wanted = static_cast<double>(segments);
  size_t           k = 0;
  while (k + 1 < TrustedRungs && m_Rungs[k].count * m_Rungs[k + 1].count > wanted * wanted)
  {
    ++k;
  }
  return ToThreeDigits(Extrapolated(m_Rungs[k].scale, std::max(m_Rungs[k].count, 1.0), wanted));
}

void
SearchScale(double start, uint64_t wanted, const std::function<uint64_t(double)> & segment)
{
  const auto target = static_cast<double>(wanted);
  double     tooSmall = 0;
  double     tooLarge = HUGE_VAL;
  double     best = start;
  double     leastError = HUGE_VAL;
  double     scale = start;
  for (int tries = 1;; ++tries)
  {
    const auto   count = static_cast<double>(segment(scale));
    const double error = std::fabs(count - target) / target;
    best = error <= leastError ? scale : best;
    leastError = std::min(error, leastError);
    (count > target ? tooSmall : tooLarge) = scale;
    double next = ToThreeDigits(Extrapolated(scale, count, target));
    if (tooSmall > 0 && tooLarge < HUGE_VAL && !(next > tooSmall && next < tooLarge))
    {
      next = ToThreeDigits(std::sqrt(tooSmall * tooLarge));
    }
    if (error <= CountTolerance || tries == MostTries || !(next > tooSmall && next < tooLarge))
    {
      break;
    }
    scale = next;
  }
  if (best != scale)
  {
    segment(best);
  }
}
} // namespace cudaseg::region_growing
