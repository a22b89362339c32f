// SPDX-License-Identifier: Apache-2.0
#pragma once

/** The constants of all the stages. Those without a unit are multiples of the frame's noise (see estimates.h).
 * tools/ray_fitting fits those for images and for edge maps. */
namespace cudaseg::ray_tracing
{
// Features are stored as integers, whose unit is called a count. The span is the range of a frame's usual values.
inline constexpr float CountsPerLab = 32;
inline constexpr float ChromaWeight = 1.1F;
inline constexpr float CountsPerSpan = 3200;

// The noise is a share of the span of the values, plus a share of the median flux.
inline constexpr float NoiseFloor = 0.012F;
inline constexpr float NoiseShare = 0.39F;

// The thresholds change by a factor of e to this power over the range of the sensitivity.
inline constexpr float SensitivityRange = 1.4F;

// These limit the rays and their links. A limit rises by TextureShare of the flux around the seed.
inline constexpr float TextureShare = 0.35F;
inline constexpr float EdgeLimit = 2.1F;
inline constexpr float DeviationLimit = 1.2F;
inline constexpr float AccumulationLimit = 0.93F;
inline constexpr float LinkLimit = 0.74F;
inline constexpr float ClashLimit = 2.0F;
inline constexpr int   LeakyBlock = 2;

// These limit how labels spread from the net.
inline constexpr float ReachLimit = 3.5F;
inline constexpr float FirstGrowthLimit = 1.8F;
inline constexpr float LastGrowthLimit = 12.0F;
inline constexpr float FluxDelay = 0.47F;

// These are the weights of the logarithms in the merge score of scores.h, and the terms inside those logarithms.
inline constexpr float MergeBias = -2.6F;
inline constexpr float NoiseWeight = 0.49F;
inline constexpr float BorderWeight = 0.89F;
inline constexpr float ContrastWeight = 0.68F;
inline constexpr float DifferenceWeight = 0.48F;
inline constexpr float SizeWeight = 0.49F;
inline constexpr float TextureWeight = 0.48F;
inline constexpr float SpreadWeight = 0.38F;
inline constexpr float ContactWeight = 0.44F;
inline constexpr float PaletteWeight = 0.36F;
inline constexpr float PaletteFloor = 0.017F;
inline constexpr float PaletteFrequency = 4.1F;
inline constexpr float ContrastUpdate = 0.24F;
inline constexpr float InequalityWeight = 0.094F;
inline constexpr float InnerShare = 1.1F;
inline constexpr float BorderFloor = 0.61F;
inline constexpr float TextureDifference = 3.3F;
inline constexpr float SpreadDifference = 0.12F;
inline constexpr float FirstChannelShare = 0.44F;
inline constexpr float LargestCells = 1200.0F;
inline constexpr float MostTexture = 9.8F;
inline constexpr int   RisingRounds = 12;
inline constexpr float ScoreStep = 0.24F;

// These apply with an edge map, mostly in the score of scores.h. The map's noise says nothing about the values, so
// their unit is then MapValueShare of their span.
inline constexpr float MapValueShare = 0.013F;
inline constexpr float MapSeedShare = 0.33F;
inline constexpr float MapBorderShare = 0.196F;
inline constexpr float MapBorderNoise = 0.218F;
inline constexpr float MapCalmerShare = 0.235F;
inline constexpr float MapRougherShare = 0.523F;
inline constexpr float MapScoreScale = 2.59F;
inline constexpr float MapSizeWeight = 0.0676F;
inline constexpr float MapLargestCells = 53.2F;
inline constexpr float MapContactWeight = 0.0449F;
inline constexpr float MapValuesBias = -0.144F;
inline constexpr float MapContrastWeight = 0.0907F;
inline constexpr float MapDifferenceWeight = 0.209F;
inline constexpr float MapPaletteWeight = 0.0767F;
inline constexpr float MapValuesReach = 0.389F;

// These shape superpixels. traits.h says how they are used.
inline constexpr int   ClusterRounds = 6;
inline constexpr float CompactNoise = 0.6F;
inline constexpr float CompactShare = 0.045F;
inline constexpr float GrainWeight = 7.0F;
inline constexpr float SmoothingLimit = 7.0F;
inline constexpr float ClusterChromaWeight = 1.6F;
inline constexpr float NormalWeight = 1.5F;
inline constexpr float DepthWeight = 0.7F;

// Depth is kept as its inverse, in which planes are flat and the noise of a triangulating sensor is even.
inline constexpr float CountsPerDepthNoise = 16;
inline constexpr float SlopeGain = 24;
inline constexpr float PlaneNoise = 2.0F;
inline constexpr float PlaneShare = 0.003F;
inline constexpr float CreaseFlux = 5.0F;
inline constexpr float StepShare = 0.6F;
inline constexpr float MostWarp = 2.0F;
inline constexpr float SmallRegionCells = 16.0F;
} // namespace cudaseg::ray_tracing
