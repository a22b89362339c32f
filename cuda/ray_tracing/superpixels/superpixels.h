// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/label_range.h"
#include "ray_tracing/phases.h"
#include "ray_tracing/superpixels/fragments.h"
#include "ray_tracing/superpixels/traits.h"

/** The stages that make superpixels from a picture, in place of the net, labelling and merging. */
namespace cudaseg::ray_tracing
{
/** With a link limit of 1 no seeds link, so rays would only share out the pixels, and clustering does that better. An
 * edge map is the exception: it says nothing about which pixels are alike, but it does stop rays. */
inline bool
MakesClusters(const RayFrame & frame, const RayOptions & options)
{
  return options.linkLimit == 1 && options.output != RayOutput::Sparse && !frame.edges;
}

/** The bytes of the slot that first holds the traits, and then the fragments' choices. */
inline int64_t
TraitOrChoiceBytes(const Clusters & all)
{
  const Grid & grid = all.picture.grid;
  return Max(int64_t{ sizeof(int16_t) } * all.traitCount * grid.size,
             int64_t{ sizeof(uint64_t) } * grid.nx * grid.Rows());
}

/** The bytes that superpixels need besides the picture and the runs. There is room for a run at every pixel. */
inline uint64_t
SuperpixelBytes(const Clusters & all)
{
  const Grid &   grid = all.picture.grid;
  const uint64_t centres = sizeof(float) * (Clusters::Coordinates + all.traitCount + /* stiffness */ 1) * all.Count();
  const uint64_t sizes = sizeof(uint32_t) * (int64_t{ grid.nx } * grid.Rows() + 1);
  return centres + sizes + TraitOrChoiceBytes(all);
}

template <typename TExecutor>
class Superpixels
{
public:
  Superpixels(TExecutor          executor,
              Workspace &        workspace,
              const RayFrame &   frame,
              const RayOptions & options,
              const Picture &    picture)
    : m_Executor(executor)
    , m_Workspace(workspace)
    , m_Frame(frame)
    , m_Options(options)
    , m_All(Clusters::On(picture, frame.depth.has_value()))
  {}

  /** Makes each valid pixel's owner its cluster. The centres are moved by a sample of about four rows in each cell,
   * which does nearly as well as all of them. */
  void
  Cluster(const Limits & limits)
  {
    const Grid & grid = m_All.picture.grid;
    const auto   focalLength = static_cast<float>(Clamp(m_Options.camera.fx, 1.0, 1e5));
    m_All.weights = WeighTraits(grid, limits, m_Options.sensitivity, m_Frame.isColour, focalLength);
    m_All.traits = m_Workspace.Take<int16_t>(Slot::Choices, TraitOrChoiceBytes(m_All) / sizeof(int16_t));
    m_All.centres =
      m_Workspace.Take<float>(Slot::Means, int64_t{ Clusters::Coordinates + m_All.traitCount } * m_All.Count());
    m_All.stiffness = m_Workspace.Take<float>(Slot::Stiffness, m_All.Count());
    MakeTraits(m_Executor, m_All, limits.noise, focalLength);
    ForEachCostly(m_Executor, "rays: measure grain", m_All.Count(), MeasureGrain{ m_All });

    MoveCentres(m_Executor, m_All, RowSample{}, /* haveChosen */ false);
    const int32_t stride = Max(grid.spacing / 4, 1);
    for (int round = 0; round < Min(ClusterRounds, grid.spacing - 1); ++round)
    {
      constexpr int32_t Quarters[] = { 2, 0, 3, 1 };
      const RowSample   sample{ stride, Quarters[round % 4] * stride / 4 };
      ChooseCentres(m_Executor, m_All, sample);
      MoveCentres(m_Executor, m_All, sample, /* haveChosen */ true);
    }
    ChooseCentres(m_Executor, m_All, RowSample{});
  }

  /** Writes the labels, and returns their number. The sets of the `count` runs are the clusters' connected pieces.
   * `scratch` has room for two words for each of the grid's, and one more. */
  uint64_t
  Write(const Runs & runs, int64_t count, uint64_t minimumSize, uint32_t * scratch, Pixels labels)
  {
    const Grid &    grid = m_All.picture.grid;
    const int64_t   pixels = int64_t{ grid.nx } * grid.Rows();
    const Fragments fragments{ runs,
                               minimumSize,
                               m_Workspace.Take<uint32_t>(Slot::Sums, pixels + 1),
                               m_Workspace.Take<uint64_t>(Slot::Choices, pixels),
                               scratch };
    JoinFragments(m_Executor, fragments, m_All, count, scratch + grid.Words());
    const uint64_t regions = NumberSets(m_Executor, runs.sets, count, scratch, scratch + grid.Words());
    RequireLabelsFit(regions, labels.Type(), "regions");

    // Painting looks up the label of each piece, which here is its own number.
    uint32_t * numbers = fragments.sizes;
    StartSets(m_Executor, numbers, static_cast<int64_t>(regions) + 1);
    Paint(m_Executor, runs, numbers + 1, labels);
    return regions;
  }

private:
  TExecutor          m_Executor;
  Workspace &        m_Workspace;
  const RayFrame &   m_Frame;
  const RayOptions & m_Options;
  Clusters           m_All;
};
} // namespace cudaseg::ray_tracing
