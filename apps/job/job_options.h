// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cli/command.h"
#include "common/error.h"
#include "io/image_reader.h"
#include "outputs/polygons.h"

#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg::app
{
/** What a segmentation command is given beside its segmenter's options. An empty path means that it was not given. */
struct JobOptions
{
  std::filesystem::path                        input;
  std::map<std::string, std::filesystem::path> images;  /**< The mask and the further images, by their options. */
  ReadOptions                                  reading; /**< The time point and the spacing. */
  std::string                                  idField; /**< The attribute that has the ids of polygons. */

  std::filesystem::path     output;
  std::filesystem::path     mean;
  std::filesystem::path     preview;
  std::filesystem::path     table;
  PolygonOptions            polygons;
  std::filesystem::path     report;
  std::filesystem::path     snapLabels;
  std::filesystem::path     snapWorkspace;
  std::filesystem::path     slicerColours;
  std::filesystem::path     slicerResults;
  std::optional<SampleType> labelType;
  std::vector<unsigned>     shownBands; /**< From 1. */

  std::filesystem::path   scratch;
  std::uint64_t           memory = 0;
  std::optional<Backend>  backend;
  std::optional<unsigned> threads;
  bool                    overwrites = false;
  bool                    compress = false;
  bool                    quiet = false;
};

/** --time and --spacing. With `choosesChannels`, also --channel, for a command that has no segmenter. */
void
AddReadOptions(OptionList & list, ReadOptions & options, bool choosesChannels);

/** The segmenter's own options, IN, and how that is read and where the work runs. */
void
AddInputOptions(OptionList & list, Segmenter & segmenter, JobOptions & options);

/** Where the work runs, its budget, and what it may replace and print. */
void
AddRunOptions(OptionList & list, JobOptions & options, bool hasReport);

/** Checks those options, and puts all but the budget into effect. What the engine notes from now on goes to `notes`. */
void
ApplyRunOptions(const JobOptions & options, RunSettings & settings, Notes & notes);

/** OUT, and the outputs that every filter has. */
void
AddOutputOptions(OptionList & list, JobOptions & options);

void
AddPolygonOptions(OptionList & list, JobOptions & options);

/** `features` says whose ids it chooses. */
void
AddIdFieldOption(OptionList & list, JobOptions & options, const std::string & features);

void
AddMeanOption(OptionList & list, JobOptions & options);

/** `pictures` names the options whose bands it chooses. */
void
AddShownBandsOption(OptionList & list, JobOptions & options, const std::string & pictures);
} // namespace cudaseg::app
