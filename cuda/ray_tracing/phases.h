// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/net/links.h"
#include "ray_tracing/labelling/pieces.h"
#include "ray_tracing/superpixels/clusters.h"

/** The phases of ray tracing that have a separate body for each back end. sequence.h puts them in order. */
namespace cudaseg::ray_tracing
{
/** Runs MakePictureOn with the back end's own loop over pixels. */
void
MakePicture(Cpu cpu, const RayFrame & frame, const Scaling & scaling, const Picture & picture, float * lines);
void
MakePicture(Gpu gpu, const RayFrame & frame, const Scaling & scaling, const Picture & picture, float * lines);

/** Traces every ray as a Packet does. Writes the paths and the seeds' means, and lowers each pixel's owner to the
 * claims on it. A seed claims its own pixel in step 0. */
void
TraceRays(Cpu cpu, const Net & net);
void
TraceRays(Gpu gpu, const Net & net);

/** Does that for a box of cells, on the calling thread. No other thread may claim a pixel that their rays can reach. */
void
TraceCells(const Net & net, const Grid::Point & begin, const Grid::Point & end);

/** Applies MeetRays, EndRays and EnforceConnectivity, each everywhere before the next begins. */
void
LinkSeeds(Cpu cpu, const Net & net);
void
LinkSeeds(Gpu gpu, const Net & net);

/** Runs MakeTraitsOn with the back end's own loop over pixels. */
void
MakeTraits(Cpu cpu, const Clusters & all, float noise, float focalLength);
void
MakeTraits(Gpu gpu, const Clusters & all, float noise, float focalLength);

/** Applies ChooseCentre to every pixel of the sampled rows. */
void
ChooseCentres(Cpu cpu, const Clusters & all, const RowSample & sample);
void
ChooseCentres(Gpu gpu, const Clusters & all, const RowSample & sample);

/** Moves each centre to the mean of its members in the sampled rows. The sums are integers. */
void
MoveCentres(Cpu cpu, const Clusters & all, const RowSample & sample, bool haveChosen);
void
MoveCentres(Gpu gpu, const Clusters & all, const RowSample & sample, bool haveChosen);

/** Applies PaintNet to every pixel. On a CPU the owners may lie in the labels' own memory. */
void
Paint(Cpu cpu, const Picture & picture, const uint32_t * numbers, uint64_t unvisited, Pixels labels);
void
Paint(Gpu gpu, const Picture & picture, const uint32_t * numbers, uint64_t unvisited, Pixels labels);

/** Applies PaintPieces to every pixel. */
void
Paint(Cpu cpu, const Runs & runs, const uint32_t * numbers, Pixels labels);
void
Paint(Gpu gpu, const Runs & runs, const uint32_t * numbers, Pixels labels);

/** Runs all the stages, for a frame that CheckRayTracing has accepted. */
RayResult
Segment(Cpu                cpu,
        Workspace &        workspace,
        const RayFrame &   frame,
        const Shape &      shape,
        const RayOptions & options,
        Pixels             labels);
RayResult
Segment(Gpu                gpu,
        Workspace &        workspace,
        const RayFrame &   frame,
        const Shape &      shape,
        const RayOptions & options,
        Pixels             labels);

/** Lays out an image of this very shape. Throws if it is too large. */
Grid
MakeGrid(const Shape & shape, int spacing);

/** Returns the layout of a frame's picture, with null arrays. */
Picture
LayOut(const RayFrame & frame, const Shape & shape, const RayOptions & options);
} // namespace cudaseg::ray_tracing
