// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/slides/slide.h"
#include "io/vector_file.h"
#include "job/job_options.h"
#include "outputs/preview.h"
#include "outputs/report.h"
#include "streaming/input.h"

namespace cudaseg::app
{
/** Sees the slab that starts at a layer, on the decoding thread. Layer 0 comes again if the file is read again. */
using SlabInspector = std::function<void(std::size_t first, const Image & slab)>;

/** The files that a command reads: its image, and others on the same grid. Each is decoded on a thread of its own,
 * which also applies the input rules. */
class JobInputs
{
public:
  /** Opens the image for a segmenter. Notes and waiting times go to `report`. */
  JobInputs(const JobOptions & options, const Segmenter & segmenter, const OutputFiles & outputs, Report & report);

  /** Opens a further image, and puts it on the image's grid. `noun` is what messages call it. */
  Input &
  OpenOther(const std::filesystem::path & path,
            const std::string &           noun,
            ImageRole                     role,
            ElementType                   labelType,
            const SlabInspector &         inspect = {});

  /** What the segmenter reads the image through. */
  ImageSource
  Source();
  /** A name for each of the image's channels, whether it is chosen or not. It is empty where the file gives none. */
  const std::vector<std::string> &
  ChannelNames() const
  {
    return m_ChannelNames;
  }

  /** The image, and then the others. */
  std::deque<Input> &
  All()
  {
    return m_Inputs;
  }
  /** The header of the values that are segmented: without alpha, in a type that the filters take. */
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
  /** The type of the file's values: that of its samples, unless it scales them. */
  SampleType
  StoredType() const
  {
    return Reader().header.scales.empty() ? Reader().header.type : Header().type;
  }
  /** Null unless the image is a slide that is read in boxes. */
  const Slide *
  GetSlide() const
  {
    return m_Slide.get();
  }

  /** The one or three bands that pictures show, from 0. */
  const std::vector<unsigned> &
  ShownBands() const
  {
    return m_ShownBands;
  }
  /** Null unless it was asked for. It has the input once all of that has been decoded. */
  Preview *
  GetPreview()
  {
    return m_Preview ? &*m_Preview : nullptr;
  }

  /** Why the inputs take much of a budget, as the end of a refusal. */
  std::string
  DescribeCosts(std::uint64_t budget) const;
  /** Stops decoding, and frees every slab. */
  void
  Release();
  /** Notes what was met while reading. */
  void
  AddNotes();

private:
  ImageReader
  Open(const std::filesystem::path & path, const ReadOptions & options);
  ImageReader
  Draw(const VectorName & polygons, ImageRole role);
  ImageReader
  OpenImageOrSlide(const InputOptions & chosen, const ImageUse & use);
  void
  ChooseShownBands(unsigned bands);
  /** Puts a further image on the image's grid if it is cropped, or reduced from a slide. Refuses any other misfit. */
  void
  FitToGrid(ImageReader & reader, const std::filesystem::path & path, const std::string & noun);

  const JobOptions &       m_Options;
  const OutputFiles &      m_Outputs;
  Report &                 m_Report;
  std::shared_ptr<Slide>   m_Slide;
  bool                     m_IsSlide = false; /**< It was opened as a Slide, even if that is not kept. */
  std::vector<unsigned>    m_ShownBands;
  BandChoice               m_Bands;
  std::vector<std::string> m_PreparedChannels; /**< See ImageSource. */
  std::vector<std::string> m_ChannelNames;

  // The decoding threads write these, so the inputs come after them and are destroyed first.
  std::optional<Preview> m_Preview;
  std::uint64_t          m_MissingVoxels = 0;
  std::uint64_t          m_PartlyMissingVoxels = 0;
  bool                   m_BandsDiffer = false;

  std::deque<Input> m_Inputs;
};
} // namespace cudaseg::app
