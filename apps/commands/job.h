// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/stopwatch.h"
#include "io/image_output.h"
#include "outputs/preview.h"
#include "outputs/report.h"
#include "outputs/table.h"
#include "streaming/budget.h"

#include "cudaseg/runtime/backend.h"

namespace cudaseg::app
{

/** The arguments that every segmentation command takes. An empty path means that the option was not given. */
struct CommonOptions
{
  std::filesystem::path        input;
  std::filesystem::path        output;
  std::filesystem::path        mask;
  std::filesystem::path        mean;
  std::filesystem::path        preview;
  std::filesystem::path        table;
  std::filesystem::path        report;
  std::filesystem::path        scratch;
  std::optional<std::uint64_t> memory;
  std::optional<Backend>       backend;
  std::optional<unsigned>      threads;
  std::optional<SampleType>    labelType;
  bool                         compress = false;
  bool                         quiet = false;
};

/** Gives `count` layers from `first` on, as a slab that is valid until the next call. */
using SlabSource = std::function<Image(std::size_t first, std::size_t count)>;

/** What a command's filters produced. */
struct Segmentation
{
  SlabSource    labels;
  std::uint64_t count = 0;
  std::uint64_t largest = 0; /**< Without markers, the count. */
  Backend       backend = Backend::Cpu;
  std::string   backendNote;
  bool          isStreamed = false;
};

/** What every segmentation command does before and after its filters, within the memory budget. A command calls Start,
 * has its filters pull rising slabs of Values, Mask and Markers, and calls Finish. */
class Job
{
public:
  /** How a command reads its input. */
  struct Reading
  {
    bool                  infinityIsMissing = false;
    std::filesystem::path markers; /**< Labels on the input's grid, which the result will keep. */
  };

  /** Checks the options and the outputs, then opens the inputs. What can be refused early is. */
  Job(std::string command, CommonOptions options, Reading reading);

  /** Of the input as one band, in a type that the filters take. */
  const Image &
  Header() const
  {
    return m_Inputs.front().Header();
  }

  /** The type that the filters should give their labels. For uint16 it is wider, so that an overflow can be answered
   * with the count. */
  SampleType
  LabelType() const
  {
    return std::max(m_LabelType, SampleType::UInt32);
  }

  const CommonOptions &
  Options() const
  {
    return m_Options;
  }

  Notes &
  GetNotes()
  {
    return m_Report.notes;
  }

  /** Divides the budget, or refuses and names the need. */
  const Shares &
  Start(const Demand & demand);

  /** Refuses the run and names the budget that would meet `demand`, which may have grown since Start. */
  [[noreturn]] void
  Refuse(const Demand & demand) const;

  /** Missing voxels have a nearby value. */
  Image
  Values(std::size_t first, std::size_t count);

  /** Whether Mask may have a zero. It may turn false in Start. */
  bool
  NeedsMask() const;

  /** uint8: 0 outside the mask and for missing voxels. It moves Values to the same layers and their margin. */
  Image
  Mask(std::size_t first, std::size_t count);

  bool
  HasMarkers() const
  {
    return m_Markers != nullptr;
  }

  /** Of LabelType. */
  Image
  Markers(std::size_t first, std::size_t count);

  /** Writes and publishes every output. The filters must have let go of their slabs of the inputs. */
  void
  Finish(const Segmentation & result, Parameters parameters);

private:
  void
  DeclareSideOutputs();

  void
  ApplySettings();

  ImageReader
  Open(const std::filesystem::path & path);

  void
  OpenInput();

  /** Opens an image that must be on the input's grid. */
  Input *
  OpenCompanion(const std::filesystem::path &               path,
                const std::string &                         role,
                SampleType                                  type,
                const std::function<Image(const Image &)> & convert);

  SampleType
  MeanType(const ImageOutput & output) const;

  void
  CollectMarkerValues(const Image & markers);

  Workload
  GetWorkload() const;

  void
  RequireLabelsFit(std::uint64_t largest) const;

  /** Calls `visit` for each slab of labels. */
  void
  Sweep(const Segmentation &                                    result,
        const char *                                            stage,
        double                                                  from,
        double                                                  to,
        const std::function<void(std::size_t, const Image &)> & visit) const;

  void
  WriteImages(const Segmentation & result);

  void
  PrintSummary() const;

  Stopwatch                  m_Stopwatch;
  CommonOptions              m_Options;
  Reading                    m_Reading;
  OutputFiles                m_Files;
  ImageOutput                m_Output;
  SampleType                 m_LabelType;
  std::optional<ImageOutput> m_MeanOutput;
  Report                     m_Report;
  Shares                     m_Shares;
  std::size_t                m_Margin = 0;
  Image                      m_Presence; /**< The mask, if there is no file for it. */

  // The decoding threads write these, so the inputs come after them and are destroyed first.
  std::optional<Preview>     m_Preview;
  std::uint64_t              m_MissingVoxels = 0;
  bool                       m_BandsDiffer = false;
  std::vector<std::uint64_t> m_MarkerValues;
  std::deque<Input>          m_Inputs;
  Input *                    m_Mask = nullptr;
  Input *                    m_Markers = nullptr;
};

/** The part of the progress bar that the filters fill, between reading and writing. */
constexpr double ComputeStart = 0.1;
constexpr double ComputeEnd = 0.7;

} // namespace cudaseg::app
