// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/polygons/outlines.h"

#include "cudaseg/measure/measurer.h"
#include "polygons/smoothing.h"
#include "runtime/message.h"
#include "segmenter/input/input_reader.h"

#include <algorithm>
#include <unordered_map>

namespace cudaseg
{
using namespace polygons;

/** Collects the horizontal edges of each label, a row at a time. */
class OutlineTracer::Sweep
{
public:
  Sweep(const Shape & shape, bool smooths, OutlineSink sink)
    : m_Width(static_cast<uint32_t>(shape.nx))
    , m_Height(static_cast<uint32_t>(shape.ny))
    , m_Smooths(smooths)
    , m_Sink(std::move(sink))
    , m_Above(m_Width)
    , m_Row(m_Width)
    , m_TopEdges(m_Width)
  {}

  void
  Survey(ConstPixels labels)
  {
    Load(labels);
    for (uint32_t x = 0; x < m_Width; ++x)
    {
      if (m_Row[x] != 0 && (x == 0 || m_Row[x] != m_Row[x - 1]))
      {
        m_LastRows[m_Row[x]] = m_SurveyedRows;
      }
    }
    ++m_SurveyedRows;
  }

  void
  Trace(ConstPixels labels)
  {
    Load(labels);
    AddRow();
    if (m_Y == m_Height)
    {
      std::fill(m_Row.begin(), m_Row.end(), 0);
      AddRow();
    }
  }

  int64_t
  Width() const
  {
    return m_Width;
  }

  uint64_t heldEdges = 0;

private:
  struct Outline
  {
    std::vector<Edge> edges;
    int64_t           openPixels = 0; ///< In the last row.
  };

  void
  Load(ConstPixels labels)
  {
    labels.Visit(TypeList<uint8_t, uint16_t, uint32_t, uint64_t>{},
                 [this](const auto * values) { std::copy_n(values, m_Width, m_Row.begin()); });
  }

  /** Calls `visit(label, first, end)` for each run of a label in `row` that has one other label in `other`. */
  template <typename TVisit>
  void
  ForEachBorder(const std::vector<uint64_t> & row, const std::vector<uint64_t> & other, const TVisit & visit) const
  {
    for (uint32_t x = 0; x < m_Width;)
    {
      const uint32_t first = x++;
      const uint64_t label = row[first];
      if (label != 0 && other[first] != label)
      {
        while (x < m_Width && row[x] == label && other[x] == other[first])
        {
          ++x;
        }
        visit(label, first, x);
      }
    }
  }

  /** Whether a corner between the row and the one above it is a junction. */
  bool
  IsJunction(uint32_t x) const
  {
    return x == 0 || x == m_Width || m_Y == 0 || m_Y == m_Height ||
           int{ m_Above[x - 1] != m_Above[x] } + int{ m_Row[x - 1] != m_Row[x] } +
               int{ m_Above[x - 1] != m_Row[x - 1] } + int{ m_Above[x] != m_Row[x] } >=
             3;
  }

  Edge &
  AddEdge(Outline & outline, uint32_t from, uint32_t to)
  {
    ++heldEdges;
    outline.openPixels += int64_t{ to } - from;
    const auto own = static_cast<uint32_t>(outline.edges.size());
    return outline.edges.emplace_back(Edge{ from, to, m_Y, own, IsJunction(from), IsJunction(to) });
  }

  /** Marks the corners at which a vertical border goes on, but the label beyond it changes. */
  void
  AddJunctions()
  {
    for (uint32_t x = 1; x < m_Width; ++x)
    {
      const bool leftGoesOn = m_Row[x - 1] == m_Above[x - 1];
      if (leftGoesOn == (m_Row[x] == m_Above[x]) || m_Row[x - 1] == m_Row[x] || m_Above[x - 1] == m_Above[x])
      {
        continue;
      }
      if (const uint64_t label = m_Row[leftGoesOn ? x - 1 : x]; label != 0)
      {
        AddEdge(m_Open[label], x, x).isOnRightSide = leftGoesOn;
      }
    }
  }

  void
  AddRow()
  {
    if (m_Row != m_Above)
    {
      std::vector<Edge> tops;
      AddJunctions();
      ForEachBorder(m_Row, m_Above, [&](uint64_t label, uint32_t first, uint32_t end) {
        tops.push_back(AddEdge(m_Open[label], first, end));
      });
      ForEachBorder(m_Above, m_Row, [this](uint64_t label, uint32_t first, uint32_t end) {
        Outline & outline = m_Open[label];
        AddEdge(outline, end, first).linked = m_TopEdges[first];
        if (outline.openPixels == 0 && (m_LastRows.empty() || m_LastRows[label] < m_Y))
        {
          Complete(label, outline.edges);
          m_Open.erase(label);
        }
      });
      for (const Edge & top : tops)
      {
        std::fill(m_TopEdges.begin() + top.from, m_TopEdges.begin() + top.to, top.linked);
      }
      m_Above.swap(m_Row);
    }
    ++m_Y;
  }

  Polygon
  PolygonOf(const std::vector<Edge> & edges) const
  {
    Polygon polygon;
    for (CornerRing & corners : JoinEdges(edges))
    {
      Ring & ring = polygon.emplace_back(m_Smooths ? Smooth(corners) : Ring());
      for (size_t i = 0; !m_Smooths && i < corners.size(); ++i)
      {
        ring.push_back({ static_cast<double>(corners[i].x), static_cast<double>(corners[i].y) });
      }
    }
    return polygon;
  }

  void
  Complete(uint64_t label, const std::vector<Edge> & edges)
  {
    std::vector<Polygon> parts;
    if (m_LastRows.empty())
    {
      parts.push_back(PolygonOf(edges));
    }
    else
    {
      for (const std::vector<Edge> & part : SplitIntoParts(edges))
      {
        parts.push_back(PolygonOf(part));
      }
    }
    heldEdges -= edges.size();
    m_Sink(label, parts);
  }

  uint32_t                               m_Width;
  uint32_t                               m_Height;
  bool                                   m_Smooths;
  OutlineSink                            m_Sink;
  std::vector<uint64_t>                  m_Above;
  std::vector<uint64_t>                  m_Row;
  std::vector<uint32_t>                  m_TopEdges; ///< For each column, the edge at which its present label began.
  uint32_t                               m_SurveyedRows = 0;
  uint32_t                               m_Y = 0;
  std::unordered_map<uint64_t, uint32_t> m_LastRows;
  std::unordered_map<uint64_t, Outline>  m_Open;
};

OutlineTracer::OutlineTracer(const Shape & shape, bool smooths, OutlineSink sink)
{
  Require(shape.nz == 1, "polygons need a 2D image, and this one is a volume; give one slice of it");
  Require(std::max(shape.nx, shape.ny) < int64_t{ 1 } << 26, "polygons need both sides shorter than 2^26 pixels");
  m_Sweep = std::make_unique<Sweep>(shape, smooths, std::move(sink));
}

OutlineTracer::~OutlineTracer() = default;

void
OutlineTracer::Survey(ConstPixels labels, int64_t rows)
{
  for (int64_t row = 0; row < rows; ++row)
  {
    m_Sweep->Survey(labels + row * m_Sweep->Width());
  }
}

void
OutlineTracer::Trace(ConstPixels labels, int64_t rows)
{
  for (int64_t row = 0; row < rows; ++row)
  {
    m_Sweep->Trace(labels + row * m_Sweep->Width());
  }
}

uint64_t
OutlineTracer::HeldCorners() const
{
  return 2 * m_Sweep->heldEdges;
}

void
TraceOutlines(const ImageSource & labels, bool smooths, const OutlineSink & sink)
{
  constexpr int64_t StripPixels = 1 << 22;
  const Shape &     shape = labels.shape;
  OutlineTracer     tracer(shape, smooths, sink);
  const InputReader reader(labels, Measurer().RulesForLabels(labels), ImageRole::Markers, false);
  Context           host({ Backend::Cpu, 1 });
  const int64_t     rows = DivideUp(StripPixels, std::max<int64_t>(shape.nx, 1));
  for (const auto pass : { &OutlineTracer::Survey, &OutlineTracer::Trace })
  {
    for (int64_t y = 0; y < shape.ny; y += rows)
    {
      const Window strip{ shape, { 0, y, 0 }, { shape.nx, std::min(rows, shape.ny - y), 1 } };
      (tracer.*pass)(reader.Read(host, strip).values, strip.size.ny);
    }
  }
}
} // namespace cudaseg
