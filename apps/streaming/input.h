// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/rules.h"
#include "io/image_reader.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

namespace cudaseg::app
{

/** An image file as a window that slides over its layers. A thread decodes and converts ahead of the window. */
class Input
{
public:
  /** Turns the stored slab that starts at a layer into pieces, in order. It runs on the decoding thread. */
  using Converter = std::function<std::vector<Piece>(std::size_t first, const Image & stored)>;

  /** `rules` are those that `convert` applies. Time spent waiting for the decoder is added to `waitedSeconds`. */
  Input(ImageReader reader, std::string name, const InputRules & rules, Converter convert, double & waitedSeconds);
  ~Input();
  Input(const Input &) = delete;
  Input &
  operator=(const Input &) = delete;

  /** After conversion. */
  const Image &
  Header() const
  {
    return m_Header;
  }

  /** What messages call it. */
  const std::string &
  Name() const
  {
    return m_Name;
  }

  const ImageReader &
  Reader() const
  {
    return m_Reader;
  }

  /** The memory, beside the window, that decoding takes when it is offered `allowance`. It may be more. */
  double
  DecodingBytes(double allowance) const;

  /** Call it before Get. A later window may be `growth` layers deeper than the first without being moved. */
  void
  Configure(double allowance, std::size_t growth);

  /** A pipe cannot start again. So it is kept in scratch if `isReadAgain` says yes at the first read. That is told
   * whether the read is of a part. */
  void
  SpoolPipeIf(const std::filesystem::path & scratch, std::function<bool(bool)> isReadAgain)
  {
    m_SpoolFolder = scratch;
    m_IsReadAgain = std::move(isReadAgain);
  }

  /** What a segmenter reads it through. It gives whole layers, and must not outlive this input. */
  ImageSource
  Source();

  /** Moves the window. The slab is valid until the next call. Going back before the window decodes the file again. */
  Image
  Get(std::size_t first, std::size_t count);

  /** Stops decoding, and frees the window. */
  void
  Release();

private:
  struct Cut
  {
    std::size_t layers;      /**< Decoded at a time. */
    std::size_t queueLength; /**< How many such slabs may wait. */
    double      bytes;
  };

  Cut
  CutFor(double allowance) const;

  void
  Decode();

  /** The piece that holds a layer, which must not precede that of the last call. */
  const Piece &
  Await(std::size_t layer);

  /** A uint8 slab within the window that is 0 for missing voxels, or an image without samples if there is none. */
  Image
  Presence(std::size_t first, std::size_t count) const;

  ImageReader                     m_Reader;
  std::string                     m_Name;
  std::shared_ptr<const LabelIds> m_Ids;
  bool                            m_MayLackVoxels;
  std::uint64_t                   m_WorkBytes; /**< What converting allocates for a voxel. */
  Image                           m_Header;
  Converter                       m_Convert;
  double &                        m_WaitedSeconds;
  Cut                             m_Cut{};
  std::size_t                     m_Growth = 0;

  std::filesystem::path     m_SpoolFolder;
  std::function<bool(bool)> m_IsReadAgain;

  bool              m_IsRgb;
  Image             m_Window;
  std::size_t       m_First = 0; /**< The window holds the layers from here to m_End. */
  std::size_t       m_End = 0;
  std::deque<Piece> m_Pieces;
  std::deque<Piece> m_Absences; /**< Pieces of the window that have missing voxels, without their values. */

  std::thread                    m_Thread;
  std::mutex                     m_Mutex;
  std::condition_variable        m_Changed;
  std::deque<std::vector<Piece>> m_Queue;
  std::exception_ptr             m_Failure;
  bool                           m_IsStopping = false;
};

} // namespace cudaseg::app
