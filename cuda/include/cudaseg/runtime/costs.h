// SPDX-License-Identifier: Apache-2.0
#pragma once

/** The seconds that one CPU thread takes for a pixel, from which each front estimates a job's Workload. They are
 * rounded down from a fast processor's, so that Auto does not start CUDA for a job that the CPU would finish sooner. */
namespace cudaseg::cost
{
inline constexpr double Nanosecond = 1e-9;

/** Arithmetic, thresholds and statistics, which run at the speed of memory. */
inline constexpr double Pointwise = 0.02 * Nanosecond;
/** Any filter that gives no figure of its own. */
inline constexpr double Everyday = 0.3 * Nanosecond;
/** For each pixel of a convolution's kernel, or of a median's window. */
inline constexpr double WindowPixel = 0.05 * Nanosecond;
/** A larger median keeps a histogram, and costs little more. */
inline constexpr double LargestMedianWindow = 1000;

inline constexpr double Watershed = 4 * Nanosecond;
/** The watershed with merging or markers, which need the graph of basins. */
inline constexpr double MergedWatershed = 10 * Nanosecond;
inline constexpr double RegionGrowing = 250 * Nanosecond;
inline constexpr double Nuclei = 40 * Nanosecond;
inline constexpr double SparseRays = 8 * Nanosecond;
inline constexpr double CompleteRays = 20 * Nanosecond;
} // namespace cudaseg::cost
