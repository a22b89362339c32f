// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg
{
/** Measures the objects in an image of labels, and the contacts between them. The command, Python and the ITK class all
 * go through it, and docs/filters/measure.md describes the columns.
 *
 * The labels may have any type and any values from 1 up, and 0 is background. They and the images are read once, in
 * slabs that fit the budget. The tables are the same for every back end, number of threads and budget.
 *
 *     Measurer measurer;
 *     measurer.SetInputs(ImageSource::Lend(labels, shape), { ImageSource::Lend(pixels, shape) });
 *     measurer.Run();
 *     const std::vector<double> means = measurer.GetTable().Values("mean_1");
 */
class Measurer
{
public:
  struct Options
  {
    bool     measuresLabels = true; ///< GetTable will be called.
    bool     findsContacts = false; ///< GetContacts will be called.
    uint64_t slabDepth = 0;         ///< Anything but 0 is the most slices that are read at a time.
    /** Pairs of channels A, B, from 1. Each adds a column with (A - B) / (A + B) of their means, such as the NDVI. */
    std::vector<unsigned> normalisedDifferences = {};

    /** Lists those that users set. */
    void
    AddTo(OptionList & list);
  } options;

  /** Those about labels that a filter writes have no effect. */
  RunSettings settings;
  /** They apply to each image. The choice of channels passes over an image of one channel, if another has several. */
  InputOptions inputOptions;

  /** Takes the labels, whose placement gives the physical units, and any number of images of the same size. Their
   * channels are numbered from 1 through all of them. Set `inputOptions` first. */
  void
  SetInputs(ImageSource labels, std::vector<ImageSource> images = {});
  /** Which bands of an image are used, and what they were taken for. */
  const BandChoice &
  Bands(size_t image) const;

  /** Any smaller budget is refused. */
  uint64_t
  LeastBudget() const;
  /** Whether the budget or the slab depth has the sources read in parts. Throws BudgetError if it is too small. */
  bool
  Streams() const;
  Workload
  GetWorkload() const;

  /** Measures on the back end that the settings choose, and again on the CPU if the GPU fails under Auto. */
  void
  Run();
  /** The same for a caller that chooses the back end itself. */
  void
  Run(Context & context);

  /** A row for each label that has a pixel. The table stays valid whatever the measurer does next. */
  const Table &
  GetTable() const;
  /** A row for each pair of labels that share a face, in rising order. It stays valid too. */
  const Table &
  GetContacts() const;

  Backend
  LastBackend() const
  {
    return m_LastBackend;
  }

  // For a caller that shares the slices out among machines. All need the same options and inputs.

  /** The sums of some slices, in a form that can be sent to another process. */
  struct Part
  {
    std::vector<uint64_t> labels;
    std::vector<uint64_t> contacts;
  };
  /** Measures the slices `first` .. `end` - 1, for which it also reads the one before them. */
  Part
  RunPart(int64_t first, int64_t end);
  /** Takes the place of Run. `next` gives parts that cover every slice once, in any order, and then nothing. */
  void
  Join(const std::function<std::optional<Part>()> & next);

  // For a caller that applies the input rules itself, and gives prepared sources.

  /** Turns labels with missing pixels, a scale or equal bands into plain ones. */
  InputRules
  RulesForLabels(const ImageSource & labels) const;
  std::vector<InputRules>
  RulesForImages(const std::vector<ImageSource> & images) const;

private:
  struct Inputs;
  struct Sums;

  /** How the budget is divided. */
  struct Plan
  {
    int64_t  slabDepth;
    uint64_t sumBytes;
  };

  const Inputs &
  GetInputs() const;
  Plan
  MakePlan(bool onDevice) const;
  Sums
  StartSums(uint64_t memoryBytes) const;
  Sums
  SumSlices(Context & context, int64_t first, int64_t end) const;
  void
  MakeTables(const Sums & sums);
  void
  OnChosenBackend(const std::function<void(Context &)> & step);

  std::shared_ptr<const Inputs> m_Inputs;
  std::optional<Table>          m_Table;
  std::optional<Table>          m_Contacts;
  Backend                       m_LastBackend = Backend::Auto;
};
} // namespace cudaseg
