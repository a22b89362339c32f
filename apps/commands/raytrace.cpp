// SPDX-License-Identifier: Apache-2.0

#include "commands/commands.h"
#include "common/error.h"

#if CUDASEG_WITH_RAY_TRACING
#  include "job/result_writer.h"

#  include "cudaseg/ray_tracing/segmenter.h"
#endif

namespace cudaseg::app
{
Command
DescribeRaytrace()
{
  Command command{ "raytrace", "Segment colour, bands, depth, points or edges at the speed of video", "Ray Tracing" };
#if CUDASEG_WITH_RAY_TRACING
  const auto segmenter = std::make_shared<RayTracingSegmenter>();
  const auto options = std::make_shared<JobOptions>();
  AddInputOptions(command.options, *segmenter, *options);
  AddOutputOptions(command.options, *options);
  AddShownBandsOption(command.options, *options, "`preview`");
  command.examples = { { "The main regions of a photograph", "photo.jpg regions.png --preview outlines.png" },
                       { "Superpixels", "photo.jpg superpixels.png --link-limit 1 --seed-spacing 16" },
                       { "Planes in depth",
                         "depth.png planes.png --intrinsics 525,525,319.5,239.5 --depth-scale 1000" } };
  command.run = [=](Command &) {
    options->reading.stacksTimePoints = segmenter->options.tracks;
    Job job("raytrace", *segmenter, *options);
    if (segmenter->options.tracks && job.results.front().labelType == SampleType::UInt16)
    {
      segmenter->settings.labelType = ElementType::Of<std::uint16_t>(); // The tracker then uses labels again.
    }
    job.Open();
    job.Start({});
    job.Run("tracing");
    ResultWriter(job, "Region", "raise --seed-spacing or --min-size, or lower --sensitivity").Write();
    if (segmenter->Count().count == 0)
    {
      job.report.notes.emplace_back("no region was found: the pixels are masked, holes or edges");
    }
    job.Finish();
  };
#else
  command.run = [](Command &) {
    throw InputError("this build leaves ray tracing out; configure one with -DCUDASEG_RAY_TRACING=ON");
  };
#endif
  return command;
}
} // namespace cudaseg::app
