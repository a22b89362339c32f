// SPDX-License-Identifier: Apache-2.0

// The entry point through which tracer.py runs the ray tracer whose constants are variables.
#include "ray_tracing/phases.h"

#include <iostream>

/** Segments a 2D image with the default options, on one thread. `values` has `bands` bytes for each pixel, and three
 * are taken for colour. Either it or `edges` may be null. Returns false after printing an error. */
extern "C" bool
TraceForFitting(const uint8_t * values, int bands, const float * edges, int width, int height, uint32_t * labels)
{
  using namespace cudaseg;
  try
  {
    RayFrame frame;
    frame.values = values != nullptr ? std::optional<ConstPixels>(values) : std::nullopt;
    frame.edges = edges != nullptr ? std::optional<ConstPixels>(edges) : std::nullopt;
    frame.bands = bands;
    frame.isColour = values != nullptr && bands == 3;
    const Shape shape{ width, height };
    CheckRayTracing(frame, shape, {});

    ContextOptions where;
    where.backend = Backend::Cpu;
    where.threads = 1;
    Context                context(where);
    ray_tracing::Workspace workspace;
    workspace.Begin(context, /* limit */ 0);
    ray_tracing::Segment(Cpu{ context }, workspace, frame, shape, {}, labels);
    return true;
  }
  catch (const std::exception & error)
  {
    std::cerr << error.what() << '\n';
    return false;
  }
}
