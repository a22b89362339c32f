// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/options.h"
#include "io/slides/slide.h"
#include "outputs/preview.h"
#include "outputs/report.h"
#include "streaming/budget.h"

namespace cudaseg::app
{

/** Gives `count` layers from `first` on, as a slab that is valid until the next call. */
using SlabSource = std::function<Image(std::size_t first, std::size_t count)>;

/** Sees the slab that starts at a layer, on the decoding thread. Layer 0 comes again if the file is read again. */
using SlabInspector = std::function<void(std::size_t first, const Image & slab)>;

/** How a command reads its input. */
struct Reading
{
  bool keepsBands = false; /**< Otherwise they are combined into one. */
  bool infinityIsMissing = false;
  bool isMask = false;       /**< The indices of a palette with colours are its values. */
  bool findsObjects = false; /**< It may be a slide, and most of it will have no label. */
};

/** A command's image, its mask, and any other images on its grid. Filters pull rising slabs of each. */
class JobInputs
{
public:
  /** Opens the image and the mask. Notes and waiting times go to `report`. */
  JobInputs(const CommonOptions & options, Reading reading, const OutputFiles & outputs, Report & report);

  /** Opens an image of labels, which are given as `type`. `role` names it in messages. */
  SlabSource
  OpenLabels(const std::filesystem::path & path,
             const std::string &           role,
             SampleType                    type,
             const SlabInspector &         inspect = {});

  /** Opens an image of zones, which are given as uint32. */
  SlabSource
  OpenZones(const std::filesystem::path & path);

  /** Opens an image of one measurement a voxel, which is given as float32. */
  SlabSource
  OpenMeasurements(const std::filesystem::path & path, const std::string & role);

  /** Opens an image of depth, which is given as float32, with 0 for no data and for its own type's largest value. */
  SlabSource
  OpenDepth(const std::filesystem::path & path);

  /** Null unless the image is a slide, which is better read in boxes than through Values. */
  const Slide *
  GetSlide() const
  {
    return m_Slide.get();
  }

  /** Of Values: without alpha, in a type that the filters take. */
  const Image &
  Header() const
  {
    return m_Inputs.front().Header();
  }

  /** What decodes the image. */
  const ImageReader &
  Reader() const
  {
    return m_Inputs.front().Reader();
  }

  /** Of the image as its file has it. */
  const Image &
  StoredHeader() const
  {
    return m_Inputs.front().Reader().header;
  }

  /** The type of the file's values: that of its samples, unless it scales them. */
  SampleType
  StoredType() const
  {
    return StoredHeader().scales.empty() ? StoredHeader().type : Header().type;
  }

  /** The one or three bands that pictures show, from 0. */
  const std::vector<unsigned> &
  ShownBands() const
  {
    return m_ShownBands;
  }

  /** Null unless it was asked for. It has the input once all Values have been read. */
  Preview *
  GetPreview()
  {
    return m_Preview ? &*m_Preview : nullptr;
  }

  Workload
  GetWorkload() const;

  /** Why the inputs take much of a budget, as the end of a refusal. */
  std::string
  DescribeCosts(std::uint64_t budget) const;

  /** Call it before the first slab is fetched. */
  void
  Start(const Shares & shares, const Demand & demand);

  /** If the bands are combined, missing voxels have a nearby value. */
  Image
  Values(std::size_t first, std::size_t count);

  /** Whether Mask may have a zero. It may turn false in Start. */
  bool
  NeedsMask() const;

  /** uint8: 0 outside the mask and for missing voxels. It moves Values to the same layers and their margin. */
  Image
  Mask(std::size_t first, std::size_t count);

  /** The mask that the user gave, alone. */
  Image
  GivenMask(std::size_t first, std::size_t count)
  {
    return m_Mask->Get(first, count);
  }

  /** Frees every slab. With `keepHeld`, an image that is held whole stays. */
  void
  Release(bool keepHeld);

  /** Adds any --channel and --time to the report's parameters. */
  void
  ReportSelection() const;

  /** Notes what was met while reading. */
  void
  AddNotes();

private:
  ImageReader
  Open(const std::filesystem::path & path, const ReadOptions & options);

  ImageReader
  OpenImageOrSlide(Reading reading);

  void
  OpenValues(Reading reading);

  void
  ChooseShownBands(const Image & header);

  /** Puts a further image on the image's grid if it is cropped, or reduced from a slide. Refuses any other misfit. */
  void
  FitToGrid(ImageReader & reader, const std::filesystem::path & path, const std::string & role);

  Input &
  OpenCompanion(const std::filesystem::path &               path,
                const std::string &                         role,
                SampleType                                  type,
                const std::function<Image(const Image &)> & convert,
                bool                                        keepsIndices = true,
                const SlabInspector &                       inspect = {});

  const CommonOptions &              m_Options;
  const OutputFiles &                m_Outputs;
  Report &                           m_Report;
  std::vector<std::filesystem::path> m_Paths; /**< Of each input. */
  std::shared_ptr<Slide>             m_Slide;
  bool                               m_IsSlide = false; /**< It was opened as a Slide, even if that is not kept. */
  std::vector<unsigned>              m_ShownBands;
  bool                               m_HoldsValues = false;
  std::size_t                        m_Margin = 0;
  Image                              m_Presence; /**< The mask, if there is no file for it. */

  // The decoding threads write these, so the inputs come after them and are destroyed first.
  std::optional<Preview> m_Preview;
  std::uint64_t          m_MissingVoxels = 0;
  std::uint64_t          m_PartlyMissingVoxels = 0;
  bool                   m_BandsDiffer = false;
  std::deque<Input>      m_Inputs;
  Input *                m_Mask = nullptr;
};

} // namespace cudaseg::app
