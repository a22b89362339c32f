// SPDX-License-Identifier: Apache-2.0
#include "region_growing/streaming/strips.h"

#include "primitives/bits.h"
#include "region_growing/graph/tiling.h"
#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/memory.h"

namespace cudaseg::region_growing
{
namespace
{
/** The most rounds that run on strips. By then little is left to merge, and the margins have to be wide. */
constexpr int MostRounds = 48;

template <typename TPiece, typename TVisit>
void
ForEachArray(TPiece & piece, const TVisit & visit)
{
  visit(0, piece.records);
  visit(1, piece.firstPixels);
  visit(2, piece.edges);
}

class Shrinker
{
public:
  Shrinker(Context &              context,
           const GrowingSource &  source,
           const GrowingJob &     job,
           const GrowingOptions & options,
           uint64_t               budget,
           const std::string &    directory)
    : m_Context(context)
    , m_Job(job)
    , m_Options(options)
    , m_Shape(Squeezed(job.shape))
    , m_Budget(budget)
    , m_Depth(StripDepth())
    , m_Directory(directory)
    , m_Scene(context, source, job, std::max<int64_t>(m_Depth / 8, 1), directory)
    , m_Phase(StepsFor(options, job.hasSegments).front().phase)
  {}

  std::unique_ptr<ShrunkGraph>
  Run()
  {
    Estimate estimate = EstimateRounds();
    if (!estimate.fits && m_Job.hasSegments)
    {
      // The margins must then hold whole given segments, so this is only for those that are small or few.
      m_JoinsGiven = true;
      m_Phase = StepsFor(m_Options, false).front().phase;
      estimate = EstimateRounds();
    }
    for (int rounds = estimate.rounds;; rounds = std::min(MostRounds, rounds + rounds / 2 + 1))
    {
      auto shrunk = std::make_unique<ShrunkGraph>(m_Shape, m_Directory);
      shrunk->rounds = rounds;
      const int64_t done = RunStrips(*shrunk);
      if (Fits(*shrunk))
      {
        return shrunk;
      }
      // Each round merges fewer segments than the last. If that merged under 1%, more rounds will not help.
      if (rounds == MostRounds || m_LastMerges * 100 < shrunk->nodes)
      {
        const double whole = 1.1 * static_cast<double>(m_Shape.nz) / static_cast<double>(done);
        const auto   nodes = static_cast<uint64_t>(whole * static_cast<double>(shrunk->nodes));
        Refuse("at this scale about " + std::to_string(nodes) + " segments are left to join, which need",
               JoinedBytes(m_Job, m_Options, nodes, static_cast<uint64_t>(whole * static_cast<double>(shrunk->edges))));
      }
    }
  }

private:
  struct Estimate
  {
    int  rounds;
    bool fits;
  };

  void
  StartStrip(Grower & grower, int64_t first, int64_t end) const
  {
    m_Scene.Start(m_Context, grower, first, end);
    if (m_JoinsGiven)
    {
      grower.JoinGiven();
    }
  }

  uint64_t
  RankBytes() const
  {
    return JoinedBytes(m_Job, m_Options, 0, 0);
  }

  [[noreturn]] void
  Refuse(const std::string & subject, uint64_t bytes) const
  {
    throw BudgetError(subject + " a memory budget of " + DescribeBytes(bytes) + ", not " + DescribeBytes(m_Budget),
                      bytes);
  }

  int64_t
  StripDepth() const
  {
    const uint64_t slice = StripSliceBytes(m_Job, m_Options);
    if (m_Budget < RankBytes() + slice)
    {
      Refuse("one strip of this image needs", RankBytes() + slice * std::min<int64_t>(m_Shape.nz, 256));
    }
    return static_cast<int64_t>(std::min<uint64_t>((m_Budget - RankBytes()) / slice, m_Shape.nz));
  }

  bool
  Fits(const ShrunkGraph & shrunk) const
  {
    return JoinedBytes(m_Job, m_Options, shrunk.nodes, shrunk.edges) <= m_Budget;
  }

  /** Estimates the rounds needed from a few thin strips. There are then up to three edges for each segment, or in 3D
   * six. */
  Estimate
  EstimateRounds()
  {
    constexpr int64_t                   samples = 6;
    const int64_t                       depth = std::min(m_Depth, std::max<int64_t>(m_Shape.nz / 256, 16));
    const auto                          grower = Grower::For(m_Context, m_Options, m_Shape, m_Job.bands);
    std::array<int64_t, MostRounds + 1> left{};
    for (int64_t sample = 0; sample < samples; ++sample)
    {
      const int64_t first = (m_Shape.nz - depth) * (2 * sample + 1) / (2 * samples);
      StartStrip(*grower, first, first + depth);
      int64_t segments = grower->CountSegments();
      grower->Begin(m_Phase);
      bool merging = true;
      for (int64_t & total : left)
      {
        total += segments;
        const int64_t fewer = merging ? grower->Advance() : 0;
        merging = fewer > 0;
        segments -= fewer;
      }
    }
    const uint64_t usable = m_Budget / 16 * 15; // The last sixteenth allows for error in the estimate.
    for (int rounds = 0; rounds < MostRounds; ++rounds)
    {
      const uint64_t nodes = left[rounds] * m_Shape.nz / (samples * depth);
      const bool     fits = JoinedBytes(m_Job, m_Options, nodes, nodes * (m_Shape.ny > 1 ? 6 : 3)) <= usable;
      if (fits || (left[rounds] - left[rounds + 1]) * 200 < left[rounds])
      {
        return { rounds, fits };
      }
    }
    return { MostRounds, /* fits */ false };
  }

  /** Runs the rounds on each strip, until the graph outgrows the budget. Returns the number of slices done. */
  int64_t
  RunStrips(ShrunkGraph & shrunk)
  {
    const auto    grower = Grower::For(m_Context, m_Options, m_Shape, m_Job.bands);
    const int64_t slice = m_Shape.Slice();
    const int64_t widest = std::max<int64_t>((m_Depth - m_Depth / 8 - 1) / 2, 0);
    int64_t       margin = std::min<int64_t>(widest, 2 + shrunk.rounds * (3 + shrunk.rounds / 2));
    int64_t       first = 0;
    m_LastMerges = 0;
    TrimHostPool(0);
    while (first < m_Shape.nz && Fits(shrunk))
    {
      const int64_t from = std::max<int64_t>(first - margin, 0);
      const int64_t to = std::min(from + m_Depth, m_Shape.nz);
      const int64_t end = to == m_Shape.nz ? to : to - margin;
      m_Context.BeginPhase(0.05 + 0.7 * static_cast<double>(first) / static_cast<double>(m_Shape.nz));
      StartStrip(*grower, from, to);
      int64_t merges = shrunk.rounds == 0 ? (to - from) * slice : 0;
      if (shrunk.rounds > 0)
      {
        grower->Begin(m_Phase);
      }
      for (int round = 0; round < shrunk.rounds; ++round)
      {
        merges = grower->Advance();
      }
      const uint32_t * firstPixels = grower->Locate((first - from) * slice, (end - from) * slice);
      if (firstPixels == nullptr)
      {
        if (margin == widest)
        {
          const int64_t depth = std::min(2 * m_Depth + 2, m_Shape.nz);
          Refuse("strips with margins that keep the labels exact need about",
                 RankBytes() + depth * StripSliceBytes(m_Job, m_Options));
        }
        margin = std::min(widest, margin + margin / 2 + 1);
        continue;
      }
      shrunk.firstPixels.Put(m_Context, first, end, firstPixels);
      Store(*grower, (first - from) * slice, (end - from) * slice, shrunk);
      m_LastMerges += merges;
      first = end;
    }
    return first;
  }

  void
  Store(Grower & grower, int64_t first, int64_t end, ShrunkGraph & shrunk) const
  {
    grower.Extract(first, end, /* withEdges */ true, [&](const Piece & piece) {
      shrunk.pieces->Put(piece);
      for (const uint32_t pixel : piece.firstPixels)
      {
        shrunk.ranks[pixel / 32].bits |= 1U << pixel % 32;
      }
      shrunk.nodes += static_cast<int64_t>(piece.firstPixels.size());
      shrunk.edges += static_cast<int64_t>(piece.edges.size());
      TrimHostPool(0);
    });
  }

  Context &              m_Context;
  const GrowingJob &     m_Job;
  const GrowingOptions & m_Options;
  Shape                  m_Shape;
  uint64_t               m_Budget;
  int64_t                m_Depth; ///< The slices in a strip, including its margins.
  std::string            m_Directory;
  StoredScene            m_Scene;
  Phase                  m_Phase;
  bool                   m_JoinsGiven = false; ///< Whether given segments are joined before the rounds.
  int64_t                m_LastMerges = 0;     ///< The merges in the last round, summed over the strips so far.
};
} // namespace

StoredScene::StoredScene(Context &             context,
                         const GrowingSource & source,
                         const GrowingJob &    job,
                         int64_t               depth,
                         const std::string &   directory)
  : m_Job(job)
  , m_SliceBytes{ static_cast<size_t>(job.bands) * job.pixels.bytes,
                  job.hasMask ? 1U : 0U,
                  job.hasSegments ? 4U : 0U,
                  job.hasZones ? 4U : 0U }
{
  const Shape shape = Squeezed(job.shape);
  for (int k = 0; k < Inputs; ++k)
  {
    m_SliceBytes[k] *= shape.Slice();
    if (m_SliceBytes[k] > 0)
    {
      m_Stores[k].emplace(directory, m_SliceBytes[k]);
    }
  }
  for (int64_t first = 0; first < shape.nz; first += depth)
  {
    const int64_t end = std::min(shape.nz, first + depth);
    context.BeginPhase(0.05 * static_cast<double>(end) / static_cast<double>(shape.nz));
    const GrowingInput input = source.read(first, end);
    const void * const arrays[Inputs] = { input.pixels.Data(), input.mask, input.segments, input.zones };
    for (int k = 0; k < Inputs; ++k)
    {
      if (m_Stores[k].has_value() != (arrays[k] != nullptr) || !(input.pixels.Type() == job.pixels) ||
          input.bands != job.bands)
      {
        throw Error(ErrorKind::InvalidInput, "a strip does not have the inputs and types that the job names");
      }
      if (const auto & store = m_Stores[k])
      {
        store->Put(context, first, end, arrays[k]);
      }
    }
  }
  if (source.release)
  {
    source.release();
  }
}

GrowingInput
StoredScene::Load(Context & context, int64_t first, int64_t end, std::vector<Buffer<uint8_t>> & arrays) const
{
  arrays.clear();
  for (int k = 0; k < Inputs; ++k)
  {
    arrays.emplace_back(context, (end - first) * m_SliceBytes[k]);
    if (const auto & store = m_Stores[k])
    {
      store->Get(context, first, end, arrays.back().Data());
    }
  }
  const auto labels = [&](int k) { return reinterpret_cast<const uint32_t *>(arrays[k].Data()); };
  return { { arrays[0].Data(), m_Job.pixels }, m_Job.bands, arrays[1].Data(), labels(2), labels(3) };
}

void
StoredScene::Start(Context & context, Grower & grower, int64_t first, int64_t end) const
{
  std::vector<Buffer<uint8_t>> arrays;
  grower.Start(Load(context, first, end, arrays), first, end);
}

void
PieceStore::Put(const Piece & piece)
{
  std::array<size_t, 3> & sizes = m_Sizes.emplace_back();
  ForEachArray(piece, [&](int k, const auto & values) {
    sizes[k] = values.size();
    m_File.Write(m_Bytes, values.data(), values.size() * sizeof(values[0]));
    m_Bytes += values.size() * sizeof(values[0]);
  });
}

void
PieceStore::ForEach(const std::function<void(const Piece &)> & visit) const
{
  uint64_t offset = 0;
  Piece    piece;
  for (const std::array<size_t, 3> & sizes : m_Sizes)
  {
    ForEachArray(piece, [&](int k, auto & values) {
      values.resize(sizes[k]);
      m_File.Read(offset, values.data(), values.size() * sizeof(values[0]));
      offset += values.size() * sizeof(values[0]);
    });
    visit(piece);
  }
}

uint64_t
JoinedBytes(const GrowingJob & job, const GrowingOptions & options, uint64_t nodes, uint64_t edges)
{
  const uint64_t scales = options.scales.size();
  const uint64_t perNode =
    /* first pixel */ 4 + /* label being written */ 4 + scales * (/* label */ 4 + TableBytes(job, options));
  const uint64_t tiles = PixelTiling(Squeezed(job.shape), 0).grid.Count();
  return GraphBytes(job, options, nodes, edges) + nodes * perNode + tiles * (2 * sizeof(Tile) + 2 * sizeof(uint32_t)) +
         /* on the host and in the context */ 2 * DivideUp(job.shape.Count(), 32) * sizeof(RankWord);
}

std::unique_ptr<ShrunkGraph>
Shrink(Context &              context,
       const GrowingSource &  source,
       const GrowingJob &     job,
       const GrowingOptions & options,
       uint64_t               budget,
       const std::string &    directory)
{
  std::unique_ptr<ShrunkGraph> shrunk = Shrinker(context, source, job, options, budget, directory).Run();
  uint32_t                     before = 0;
  for (RankWord & word : shrunk->ranks)
  {
    word.before = before;
    before += CountBits(word.bits);
  }
  return shrunk;
}
} // namespace cudaseg::region_growing
