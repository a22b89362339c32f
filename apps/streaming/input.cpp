// SPDX-License-Identifier: Apache-2.0
#include "streaming/input.h"

#include "common/stopwatch.h"
#include "streaming/slabs.h"


#include <algorithm>
#include <cmath>
#include <cstring>

namespace cudaseg::app
{

Input::Input(ImageReader reader, std::string name, const InputRules & rules, Converter convert, double & waitedSeconds)
  : m_Reader(std::move(reader))
  , m_Name(std::move(name))
  , m_Ids(m_Reader.ids ? m_Reader.ids : rules.Ids())
  , m_MayLackVoxels(rules.MayLackPixels())
  , m_WorkBytes(rules.WorkBytes())
  , m_Header(MakeHeader(m_Reader.header.geometry, SampleTypeOf(rules.Type())))
  , m_Convert(std::move(convert))
  , m_WaitedSeconds(waitedSeconds)
  , m_IsRgb(rules.Choice().isRgb && rules.Bands() >= 3)
{
  m_Header.bands = rules.Bands();
}

Input::~Input()
{
  Release();
}

Input::Cut
Input::CutFor(double allowance) const
{
  // Small enough to stay in the processor's cache between the decoder and the window.
  constexpr double LargestSlab = 2 << 20;
  constexpr double LongestQueue = 128 << 20;
  const Image &    stored = m_Reader.header;
  const auto       layerVoxels = static_cast<double>(m_Header.geometry.LayerVoxels());
  const bool       isConverted = m_WorkBytes >= m_Header.VoxelBytes();
  const double     queuedBytes = layerVoxels * static_cast<double>(m_Header.VoxelBytes() + (m_MayLackVoxels ? 1 : 0));
  const double     workingBytes =
    layerVoxels * static_cast<double>(m_Reader.spareVoxelBytes + (isConverted ? stored.VoxelBytes() : 0));

  const auto   total = static_cast<double>(m_Header.geometry.LayerCount());
  const auto   granule = static_cast<double>(m_Reader.granule);
  const double wanted = std::min(allowance / 4, LargestSlab) / (queuedBytes + workingBytes);
  const double layers = std::min(total, granule * std::max(1.0, std::floor(wanted / granule)));
  // The slab that is being decoded has a place in the queue. One more is being copied, and one may be kept to fill a
  // gap.
  const double queueLength = std::max(1.0, std::floor(std::min(allowance, LongestQueue) / (layers * queuedBytes)) - 2);
  return { static_cast<std::size_t>(layers),
           static_cast<std::size_t>(queueLength),
           layers * workingBytes + std::min(total, (queueLength + 2) * layers) * queuedBytes };
}

double
Input::DecodingBytes(double allowance) const
{
  return CutFor(allowance).bytes;
}

void
Input::Configure(double allowance, std::size_t growth)
{
  m_Cut = CutFor(allowance);
  m_Growth = growth;
}

void
Input::Decode()
{
  const std::size_t total = m_Header.geometry.LayerCount();
  try
  {
    for (std::size_t first = 0; first < total; first += m_Cut.layers)
    {
      std::vector<Piece> pieces = m_Convert(first, m_Reader.read(first, std::min(m_Cut.layers, total - first)));
      std::unique_lock   lock(m_Mutex);
      m_Queue.push_back(std::move(pieces));
      m_Changed.notify_all();
      m_Changed.wait(lock, [&] { return m_IsStopping || m_Queue.size() < m_Cut.queueLength; });
      if (m_IsStopping)
      {
        return;
      }
    }
  }
  catch (...)
  {
    const std::lock_guard lock(m_Mutex);
    m_Failure = std::current_exception();
    m_Changed.notify_all();
  }
}

const Piece &
Input::Await(std::size_t layer)
{
  if (!m_Thread.joinable())
  {
    m_Thread = std::thread(&Input::Decode, this);
  }
  while (m_Pieces.empty() || m_Pieces.front().first + m_Pieces.front().count <= layer)
  {
    if (!m_Pieces.empty())
    {
      m_Pieces.pop_front();
      continue;
    }
    const ScopedTimer timer(m_WaitedSeconds);
    std::unique_lock  lock(m_Mutex);
    m_Changed.wait(lock, [&] { return m_Failure || !m_Queue.empty(); });
    if (m_Failure)
    {
      std::rethrow_exception(m_Failure);
    }
    m_Pieces.assign(m_Queue.front().begin(), m_Queue.front().end());
    m_Queue.pop_front();
    m_Changed.notify_all();
    std::for_each(m_Pieces.begin(), m_Pieces.end(), [&](const Piece & piece) {
      if (piece.isGap || piece.present)
      {
        m_Absences.push_back({ piece.first, piece.count, {}, piece.present, piece.isGap });
      }
    });
  }
  return m_Pieces.front();
}

Image
Input::Get(std::size_t first, std::size_t count)
{
  if (first < m_First)
  {
    Release();
  }
  const std::size_t end = first + count;
  if (end <= m_End)
  {
    return m_Window.Part(first - m_First, count);
  }

  const std::size_t total = m_Header.geometry.LayerCount();
  const std::size_t layerBytes = m_Header.geometry.LayerVoxels() * m_Header.VoxelBytes();
  if (m_Reader.isPipe && !m_Thread.joinable() && m_IsReadAgain && m_IsReadAgain(count < total))
  {
    m_Reader.Spool(m_SpoolFolder);
  }
  {
    const Image earlier = m_Window;
    if (!m_Window.samples || m_Window.Depth() < count)
    {
      m_Window = m_Header.MakeSlab(std::min(total, count + m_Growth));
    }
    if (first < m_End)
    {
      std::memmove(
        m_Window.samples.get(), earlier.Data<char>() + (first - m_First) * layerBytes, (m_End - first) * layerBytes);
    }
  }
  while (!m_Absences.empty() && m_Absences.front().first + m_Absences.front().count <= first)
  {
    m_Absences.pop_front();
  }
  m_First = first;
  for (m_End = std::max(m_End, first); m_End < end; ++m_End)
  {
    const Piece &     piece = Await(m_End);
    const std::size_t within = piece.isGap ? 0 : m_End - piece.first;
    std::memcpy(m_Window.Data<char>() + (m_End - first) * layerBytes,
                piece.values.Data<char>() + within * layerBytes,
                layerBytes);
  }
  if (end == total)
  {
    m_Pieces.clear();
  }
  return m_Window.Part(0, count);
}

Image
Input::Presence(std::size_t first, std::size_t count) const
{
  Image present;
  for (const Piece & piece : m_Absences)
  {
    const std::size_t from = std::max(first, piece.first);
    const std::size_t to = std::min(first + count, piece.first + piece.count);
    if (from >= to)
    {
      continue;
    }
    if (!present.samples)
    {
      present = MakeHeader(m_Header.geometry, SampleType::UInt8).MakeSlab(count);
      std::memset(present.samples.get(), 1, present.ByteCount());
    }
    const Image part = present.Part(from - first, to - from);
    piece.present ? std::memcpy(part.samples.get(),
                                piece.present->Part(from - piece.first, to - from).samples.get(),
                                part.ByteCount())
                  : std::memset(part.samples.get(), 0, part.ByteCount());
  }
  return present;
}

ImageSource
Input::Source()
{
  ImageSource source = SourceFor(m_Header, m_Name);
  source.isRgb = m_IsRgb;
  source.isPrepared = true;
  source.ids = m_Ids;
  source.hasPresence = m_MayLackVoxels;
  source.heldBytes = m_Header.VoxelBytes() + (m_MayLackVoxels ? 2 : 0); // The pieces' flags, and their copy.
  source.canReadAtWill = !m_Reader.isPipe;
  source.release = [this] { Release(); };
  source.read = [this](Context &, const Window & box) {
    const auto [first, count] = LayersOfBox(box);
    const Image values = Get(first, count);
    const auto  images = std::make_shared<std::array<Image, 2>>(std::array{ values, Presence(first, count) });
    return ImagePart{ { values.samples.get(), ElementTypeOf(values.type) },
                      BoxOfLayers(m_Header.geometry, first, count),
                      HostPlace,
                      images->back().Data<std::uint8_t>(),
                      images };
  };
  return source;
}

void
Input::Release()
{
  if (m_Thread.joinable())
  {
    {
      const std::lock_guard lock(m_Mutex);
      m_IsStopping = true;
    }
    m_Changed.notify_all();
    m_Thread.join();
  }
  m_IsStopping = false;
  m_Failure = nullptr;
  m_Queue.clear();
  m_Pieces.clear();
  m_Absences.clear();
  m_Window = {};
  m_First = m_End = 0;
}

} // namespace cudaseg::app
