// SPDX-License-Identifier: Apache-2.0
#include "io/dicom/dicom_stack.h"

#include "common/error.h"
#include "common/text.h"
#include "io/image_reader.h"

#include <cmath>
#include <numeric>

namespace cudaseg::app
{
namespace
{
using Indices = std::vector<std::size_t>;

constexpr double Tolerance = 1e-3;

void
RequireAlike(const std::vector<DicomSlice> & slices, const fs::path & source)
{
  const Geometry & first = slices.front().geometry;
  for (const DicomSlice & slice : slices)
  {
    const auto differs = [&](unsigned axis) {
      return !(Length(Difference(slice.geometry.axes[axis], first.axes[axis])) <= Tolerance &&
               std::abs(slice.geometry.spacing[axis] - first.spacing[axis]) <= Tolerance * first.spacing[axis]);
    };
    if (slice.geometry.size != first.size || first.size[2] != 1 || differs(0) || differs(1))
    {
      throw InputError("the images in " + Quote(source) +
                       " are not slices of one size and orientation; keep only those of one volume");
    }
    if (!std::isfinite(Length(slice.geometry.origin)))
    {
      throw DamagedFile(source, "a slice has an invalid position");
    }
  }
}

/** The slices at each position along the normal, each list in order of time. All lists are equally long. */
std::vector<Indices>
GroupByPosition(const std::vector<DicomSlice> & slices, const fs::path & source)
{
  const Geometry & first = slices.front().geometry;
  const auto       height = [&](std::size_t i) { return Dot(slices[i].geometry.origin, first.axes[2]); };
  Indices          order(slices.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return height(a) < height(b); });

  std::vector<Indices> groups;
  for (const std::size_t i : order)
  {
    if (groups.empty() || Length(Difference(slices[i].geometry.origin, slices[groups.back()[0]].geometry.origin)) >
                            Tolerance * first.FinestSpacing())
    {
      groups.emplace_back();
    }
    groups.back().push_back(i);
  }
  for (Indices & group : groups)
  {
    std::sort(group.begin(), group.end(), [&](auto a, auto b) { return slices[a].moment < slices[b].moment; });
    const auto areCopies = [&](auto a, auto b) { return slices[a].moment == slices[b].moment; };
    if (group.size() != groups[0].size() || std::adjacent_find(group.begin(), group.end(), areCopies) != group.end())
    {
      throw InputError("several slices in " + Quote(source) + " lie at one position, and are not whole time points; " +
                       "remove any copies, or keep only those of one volume");
    }
  }
  return groups;
}

/** Positions are often rounded, so each may be off the grid by a tenth of the step. */
void
RequireEvenSteps(const std::vector<Vector3> & positions, const Vector3 & step, const fs::path & source)
{
  std::vector<double> gaps;
  bool                isEven = true;
  for (std::size_t z = 1; z < positions.size(); ++z)
  {
    gaps.push_back(Length(Difference(positions[z], positions[z - 1])));
    const Vector3 offset = Difference(Difference(positions[z], positions[0]), Scaled(step, static_cast<double>(z)));
    isEven = isEven && Length(offset) <= 0.1 * Length(step);
  }
  if (isEven)
  {
    return;
  }
  const auto [smallest, largest] = std::minmax_element(gaps.begin(), gaps.end());
  if (*largest - *smallest <= Tolerance * *largest)
  {
    throw InputError("the slices in " + Quote(source) + " do not lie along one line; keep only those of one volume");
  }
  const auto beforeLargest = std::max_element(gaps.begin(), gaps.end()) - gaps.begin() + 1;
  throw InputError("the slices in " + Quote(source) + " are " + FormatRounded(*smallest) + " to " +
                   FormatRounded(*largest) + " mm apart, with the widest gap after slice " +
                   FormatNumber(beforeLargest) + " of " + FormatNumber(positions.size()) +
                   "; add any that are missing, keep only evenly spaced ones, or resample the series");
}

} // namespace

DicomStack
StackDicomSlices(const std::vector<DicomSlice> & slices, std::optional<unsigned> time, const fs::path & source)
{
  RequireAlike(slices, source);
  DicomStack           stack;
  std::vector<Vector3> positions;
  for (const Indices & group : GroupByPosition(slices, source))
  {
    stack.timePoints = group.size();
    stack.order.push_back(group[TimeIndex(time, group.size())]);
    positions.push_back(slices[stack.order.back()].geometry.origin);
  }
  Geometry & geometry = stack.geometry = slices[stack.order[0]].geometry;
  if (positions.size() == 1)
  {
    return stack;
  }
  const Vector3 span = Difference(positions.back(), positions.front());
  const Vector3 step = Scaled(span, 1 / static_cast<double>(positions.size() - 1));
  RequireEvenSteps(positions, step, source);
  if (!(Dot(step, geometry.axes[2]) > Tolerance * Length(step)))
  {
    throw InputError("the images in " + Quote(source) + " lie side by side in one plane; name one, or join them first");
  }
  geometry.size[2] = positions.size();
  geometry.spacing[2] = Length(span) / static_cast<double>(positions.size() - 1);
  // A drift of less than this many pixels over the whole stack is the rounding of the positions, and no tilt.
  constexpr double LeastDrift = 0.05;
  if (Length(Cross(span, geometry.axes[2])) > LeastDrift * std::min(geometry.spacing[0], geometry.spacing[1]))
  {
    geometry.SetStep(2, step);
  }
  return stack;
}

} // namespace cudaseg::app
