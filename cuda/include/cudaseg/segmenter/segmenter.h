// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/label_count.h"
#include "cudaseg/runtime/memory.h"
#include "cudaseg/segmenter/input_rules.h"
#include "cudaseg/segmenter/table.h"

namespace cudaseg
{
class InputReader;
class LabelWriter;

/** How a Segmenter runs. None of it changes a label. */
struct RunSettings
{
  Backend backend = Backend::Auto;
  int     threads = 0;     ///< 0 is one for each processor.
  int     device = -1;     ///< If not negative, the GPU that holds some of the arrays. Auto then takes it for any job.
  int     tasksAtOnce = 1; ///< How many processes share the job. Auto weighs the part that falls to one.

  uint64_t    memoryBudget = 0; ///< For the work and for what the sources hold. 0 is DefaultMemoryBudget().
  std::string scratchDirectory;
  ElementType labelType = ElementType::Of<uint32_t>();
  bool        measures = false;      ///< GetTable will be called.
  bool        sinkAllocates = false; ///< The sink's room for a slab of labels counts against the budget.

  Spelling                    spelling = Spelling::Python;
  std::function<bool(double)> progress;        ///< As in ContextOptions.
  NoteTaker note = [](const std::string &) {}; ///< Is told how an image was interpreted, where that was in doubt.
  NoteTaker warn = [](const std::string &) {}; ///< Is told when work is done again, as after a failure of the GPU.
};

/** Half of the memory that is available. The rest is for the results, the cache of files and other programs. */
uint64_t
DefaultMemoryBudget();

/** The budgets that a job asks for, in bytes. */
struct MemoryNeeds
{
  uint64_t    least = 0;          ///< Any less is refused. Only a run shows whether an image needs more.
  uint64_t    whole = 0;          ///< From here on the image is not streamed.
  bool        isEstimate = false; ///< Streaming may be refused more than once, so only `whole` is sure to do.
  int64_t     margin = 0;         ///< The slices of the image that are read on each side of a slab.
  std::string remedy = {};        ///< What else helps, as the end of a refusal.
};

/** Memory for a box of labels. */
struct LabelRoom
{
  void * data;
  Place  place;
};

/** Gives room for a box of one result, best in the preferred place. Room elsewhere costs a copy. A box is complete once
 * the call that asked for it has returned, or the next room for the same result is asked for. */
using LabelSink = std::function<LabelRoom(size_t result, const Window & box, Place preferred)>;

/** One filter, from options and images to labels and a table. The command, Python and the ITK classes all go through
 * it, so the input rules, the defaults, the choice to stream and the columns exist once.
 *
 * Set the options and settings, call SetInputs and then Run, and ask for Labels and GetTable:
 *
 *     WatershedSegmenter segmenter;
 *     segmenter.options.level = 2;
 *     segmenter.SetInputs(ImageSource::Lend(pixels, shape));
 *     segmenter.Run();
 *     const uint32_t * labels = segmenter.Labels(WholeOf(shape)).As<uint32_t>();
 */
class Segmenter
{
public:
  using Images = std::map<std::string, ImageSource>;

  RunSettings  settings;
  InputOptions inputOptions;

  Segmenter();
  virtual ~Segmenter();
  Segmenter(const Segmenter &) = delete;
  Segmenter &
  operator=(const Segmenter &) = delete;

  /** The filter's own options, bound to this object. The further images are among them. */
  virtual OptionList
  ListOptions() = 0;
  /** What the filter needs of its image, with the present options. */
  virtual ImageUse
  Use() const = 0;

  /** Checks the options against the images, and settles the defaults that depend on them. `others` has the "mask" and
   * the further images, by the names of their options. The last run's labels and tables can no longer be asked for. */
  void
  SetInputs(ImageSource image, Images others = {});
  /** Which bands of the image are used, and what they were taken for. */
  const BandChoice &
  Bands() const;

  MemoryNeeds
  Needs(bool onDevice = false) const;
  Workload
  GetWorkload() const;
  /** The seconds that one CPU thread takes for a pixel. */
  virtual double
  SecondsPerPixel() const = 0;

  /** Segments with the present options, on the back end that the settings choose, and again on the CPU if the GPU
   * fails under Auto. Throws BudgetError, with a budget that has room, if this one is too small. */
  void
  Run();
  /** The labels of a box on the host. They are valid until the next call for the same result. */
  ConstPixels
  Labels(const Window & box, size_t result = 0);
  /** Run, with all the labels going to a sink: at once if the image is held whole, and otherwise in rising slabs. */
  void
  Segment(const LabelSink & sink);
  /** After a run that measures. The table stays valid whatever the segmenter does next. */
  Table
  GetTable(size_t result = 0);

  /** The number of label images that a run gives. */
  virtual size_t
  Results() const
  {
    return 1;
  }
  /** The labels of the last run. */
  const LabelCount &
  Count(size_t result = 0) const;
  /** The options as the last run applied them, with the defaults settled. */
  virtual Parameters
  GetParameters() = 0;
  /** Whether the images are read in parts. */
  bool
  Streams() const
  {
    return m_Streams;
  }
  /** Whether the table is summed apart from the filter. It then reads the image again, with a share of the budget. */
  virtual bool
  MeasuresApart() const
  {
    return false;
  }
  /** Whether Run has kept all the labels, so that a slab of them stays valid when the next is asked for. */
  bool
  HoldsLabels() const
  {
    return m_HoldsWhole;
  }
  Backend
  LastBackend() const
  {
    return m_LastBackend;
  }
  /** Why Auto took the CPU; otherwise empty. */
  const std::string &
  BackendNote() const
  {
    return m_BackendNote;
  }
  /** The budget that the last run turned out to need, if it was refused part of the way. Otherwise 0. */
  uint64_t
  NeededBudget() const
  {
    return m_NeededBudget;
  }
  /** Frees what a run has kept. */
  void
  Forget();

  // The same steps for a caller that chooses the back end itself, as the ITK classes do.

  /** Decides what Streams says. It comes before each Run. A filter uses again what it has kept from the last run, so
   * call Forget and SetInputs first if an image or an option has changed. */
  void
  Plan(const Context & context);
  /** Returns true if all labels have gone to the sink. Otherwise WriteLabels gives them on demand. */
  bool
  Run(Context & context, const LabelSink & sink);
  void
  WriteLabels(Context & context, const Window & box, size_t result, const LabelSink & sink);
  Table
  GetTable(Context & context, size_t result);

  /** Calls `step` on the chosen back end. If the GPU fails under Auto, it is called again, and from then on, on the
   * CPU. */
  void
  OnChosenBackend(const std::function<void(Context &)> & step);

protected:
  /** Gives the whole of one result, in the context's memory. */
  using WholeLabels = std::function<Pixels(size_t result)>;

  /** For checks and defaults. It is called at the end of SetInputs, and again before a run. */
  virtual void
  Prepare() = 0;
  virtual MemoryNeeds
  FilterNeeds(bool onDevice) const = 0;
  /** Returns whether to stream, with Budget(). */
  virtual bool
  PlanFilter(const Context & context) = 0;
  /** Runs the filter and sets m_Counts. It fills `labels` of every result, or of none and leaves them to Paint. */
  virtual void
  Execute(Context & context, const WholeLabels & labels) = 0;
  /** Writes whole slices to host memory or, if PaintsBoxes, any box to the context's memory. */
  virtual void
  Paint(Context & context, const Window & box, size_t result, Pixels labels);
  virtual bool
  PaintsBoxes() const
  {
    return false;
  }
  virtual Table
  MakeTable(Context & context, size_t result) = 0;
  virtual void
  ForgetFilter()
  {}

  /** The image, or a further one. Null if that is not given. */
  const InputReader *
  Input(const std::string & name = "") const;
  const ImageSource &
  Image() const;
  /** The image's values, with `present` combined with the mask. In a part of an image that HasMask, it is never null.
   * The values have `margin` further slices on each side, as far as the image goes, but `present` does not. */
  PreparedPixels
  ReadImage(Context & context, const Window & box, int64_t margin = 0) const;
  /** A further image, whose values are null if it is not given. `held` takes over their memory. */
  ConstPixels
  ReadOther(Context & context, const std::string & name, const Window & box, PreparedPixels & held) const;
  bool
  HasMask() const;
  /** What reading takes on the host for one pixel of all the images. */
  uint64_t
  ReadBytes() const;
  void
  ReleaseSources() const;
  bool
  CanReadAtWill() const;

  /** The filter's part of the budget, as Plan has settled it. */
  uint64_t
  Budget() const
  {
    return m_Budget;
  }
  /** The part that MeasuresApart, or the sink, may take. */
  uint64_t
  ShareOfBudget() const;
  /** The whole budget that leaves the filter so much. */
  uint64_t
  WholeBudgetFor(uint64_t filterBytes) const;
  /** For an Execute that has asked for the whole labels, and then starts again without them. */
  void
  DropLabels();
  /** The parameters of a list, with true or false for each further image. */
  Parameters
  ParametersOf(const OptionList & list) const;
  /** An option as the user would write it. */
  std::string
  Name(const std::string & option) const
  {
    return Spell(option, settings.spelling);
  }

  std::vector<LabelCount> m_Counts;
  bool                    m_Streams = false;

private:
  /** The eighths of the budget that are the filter's. */
  uint64_t
  FilterEighths() const;
  /** All that the input rules depend on, beside the images. */
  Parameters
  RuleSettings();
  /** Forgets the last run, and takes in what has been changed since SetInputs. */
  void
  Restart();
  bool
  PlanAndRun(Context & context, const LabelSink & sink);
  LabelRoom
  HoldLabels(size_t result, const Window & box);
  /** Calls `step`, and has a refusal name the whole budget and not the filter's part. */
  void
  NamingWholeBudget(bool isRunning, const std::function<void()> & step);

  Images     m_Sources;      ///< As they were given. The image itself has the empty name.
  Parameters m_RuleSettings; ///< Those that m_Inputs were made with.
  std::map<std::string, std::shared_ptr<const InputReader>> m_Inputs;
  ElementType m_LabelType{}; ///< This and the next are the settings of the last run.
  bool        m_HasMeasured = false;
  uint64_t    m_Budget = 0;
  uint64_t    m_NeededBudget = 0;
  Backend     m_LastBackend = Backend::Auto;
  std::string m_BackendNote;
  bool        m_HoldsWhole = false; ///< m_Labels has all of each result, and not just the box that was last asked for.
  std::vector<Block>                        m_Labels;
  std::vector<Block>                        m_Cropped;
  std::vector<std::unique_ptr<LabelWriter>> m_Writers; ///< They exist only during a run.
};
} // namespace cudaseg
