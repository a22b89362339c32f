// SPDX-License-Identifier: Apache-2.0
// The part of Segmenter that divides the budget, runs the filter, and delivers the labels.

#include "cudaseg/segmenter/segmenter.h"

#include "runtime/message.h"
#include "segmenter/chosen_backend.h"
#include "segmenter/input/input_reader.h"

#include <utility>

namespace cudaseg
{
/** Memory in the place where a filter writes, for labels that belong in a sink's room. */
class LabelWriter
{
public:
  LabelWriter(Context &         context,
              const LabelSink & sink,
              size_t            result,
              const Window &    box,
              ElementType       type,
              Place             place)
    : m_Context(context)
    , m_Room(sink(result, box, place))
    , m_Type(type)
    , m_Bytes(box.size.Count() * type.bytes)
    , m_Own(place, m_Room.place == place ? 0 : m_Bytes)
  {}

  ~LabelWriter()
  {
    if (m_Context.OnDevice())
    {
      device::Drain(m_Context.Stream());
    }
  }

  LabelWriter(const LabelWriter &) = delete;
  LabelWriter &
  operator=(const LabelWriter &) = delete;

  Pixels
  Get() const
  {
    return { m_Own.Data() != nullptr ? m_Own.Data() : m_Room.data, m_Type };
  }

  void
  Finish() const
  {
    if (m_Own.Data() != nullptr)
    {
      m_Context.Synchronize();
      CopyAcross(m_Context,
                 { m_Room.data, m_Room.place },
                 { m_Own.Data(), m_Own.GetPlace() },
                 m_Bytes,
                 "the room for the labels");
    }
  }

private:
  Context &   m_Context;
  LabelRoom   m_Room;
  ElementType m_Type;
  size_t      m_Bytes;
  Block       m_Own;
};

namespace
{
constexpr const char * ChangedType = "the type of the labels has changed; run the filter again";

bool
IsWholeSlices(const Window & box)
{
  const auto [first, end] = SliceRangeOf(box);
  return box.size.Count() == (end - first) * Squeezed(box.whole).Slice();
}

void
RequireInside(const Window & box, const Shape & shape)
{
  const auto fits = [](int64_t corner, int64_t size, int64_t whole, int64_t length) {
    return whole == length && corner >= 0 && size >= 0 && corner + size <= length;
  };
  Require(fits(box.corner.x, box.size.nx, box.whole.nx, shape.nx) &&
            fits(box.corner.y, box.size.ny, box.whole.ny, shape.ny) &&
            fits(box.corner.z, box.size.nz, box.whole.nz, shape.nz),
          "the box of labels is not within the image");
}
} // namespace

uint64_t
DefaultMemoryBudget()
{
  return AvailableHostMemory() / 2;
}

Segmenter::Segmenter() = default;
Segmenter::~Segmenter() = default;

uint64_t
Segmenter::FilterEighths() const
{
  // A filter that paints boxes has freed its working memory by the time that the sink takes any.
  return 8 - (settings.measures && MeasuresApart() ? 1 : 0) - (settings.sinkAllocates && !PaintsBoxes() ? 1 : 0);
}

uint64_t
Segmenter::ShareOfBudget() const
{
  return m_Budget / FilterEighths();
}

MemoryNeeds
Segmenter::Needs(bool onDevice) const
{
  MemoryNeeds needs = FilterNeeds(onDevice);
  for (uint64_t * bytes : { &needs.least, &needs.whole })
  {
    *bytes = WholeBudgetFor(*bytes);
  }
  return needs;
}

uint64_t
Segmenter::WholeBudgetFor(uint64_t filterBytes) const
{
  const uint64_t eighths = FilterEighths();
  return eighths == 8 ? filterBytes : (filterBytes + eighths - 1) / eighths * 8;
}

void
Segmenter::NamingWholeBudget(bool isRunning, const std::function<void()> & step)
{
  try
  {
    step();
  }
  catch (const BudgetError & error)
  {
    const uint64_t needed = WholeBudgetFor(error.NeededBytes());
    m_NeededBudget = isRunning ? needed : 0;
    if (FilterEighths() == 8 && settings.spelling == Spelling::Itk)
    {
      throw;
    }
    const MemoryNeeds needs = Needs();
    const bool        isSure = !needs.isEstimate || needs.whole <= needed;
    throw BudgetError(Message("a budget of ",
                              DescribeBytes(WholeBudgetFor(m_Budget)),
                              " is too small for this image; give it a memory of ",
                              DescribeBytes(needed),
                              isSure ? ""
                                     : "; that is an estimate for streaming, and a memory of " +
                                         DescribeBytes(needs.whole) + " is surely enough",
                              needs.remedy),
                      needed);
  }
}

void
Segmenter::Plan(const Context & context)
{
  // A job this small is not worth asking the system what is free. It may still need many times as much for a graph.
  constexpr uint64_t SmallBytes = uint64_t{ 16 } << 20;
  const uint64_t     budget = settings.memoryBudget > 0               ? settings.memoryBudget
                              : FilterNeeds(false).whole < SmallBytes ? 16 * SmallBytes
                                                                      : DefaultMemoryBudget();
  m_Budget = std::max<uint64_t>(FilterEighths() == 8 ? budget : budget / 8 * FilterEighths(), 1);
  m_NeededBudget = 0;
  NamingWholeBudget(/* isRunning */ false, [&] { m_Streams = PlanFilter(context); });
}

bool
Segmenter::Run(Context & context, const LabelSink & sink)
{
  m_Counts.clear();
  m_LabelType = settings.labelType;
  m_HasMeasured = settings.measures;
  const auto wholeLabels = [&](size_t result) {
    m_Writers.push_back(std::make_unique<LabelWriter>(
      context, sink, result, WholeOf(Image().shape), settings.labelType, context.GetPlace()));
    return m_Writers.back()->Get();
  };
  try
  {
    NamingWholeBudget(/* isRunning */ true, [&] { Execute(context, wholeLabels); });
  }
  catch (...)
  {
    m_Writers.clear();
    m_Counts.clear();
    throw;
  }
  const auto writers = std::exchange(m_Writers, {});
  std::for_each(writers.begin(), writers.end(), std::mem_fn(&LabelWriter::Finish));
  return !writers.empty();
}

void
Segmenter::DropLabels()
{
  m_Writers.clear();
  m_HoldsWhole = false;
  m_Labels.clear();
  m_Cropped.clear();
}

void
Segmenter::Paint(Context &, const Window &, size_t, Pixels)
{
  throw Error(ErrorKind::InvalidInput, "the labels of this filter are given by its run, and not on demand");
}

void
Segmenter::WriteLabels(Context & context, const Window & box, size_t result, const LabelSink & sink)
{
  Count(result);
  RequireInside(box, Image().shape);
  Require(settings.labelType == m_LabelType, ChangedType);
  const LabelWriter writer(
    context, sink, result, box, settings.labelType, PaintsBoxes() ? context.GetPlace() : HostPlace);
  if (box.size.Count() > 0 && (PaintsBoxes() || IsWholeSlices(box)))
  {
    Paint(context, box, result, writer.Get());
  }
  else if (box.size.Count() > 0)
  {
    Context host(OptionsFor(context, HostPlace));
    const auto [first, end] = SliceRangeOf(box);
    const Block labels(HostPlace, Squeezed(box.whole).Slice() * settings.labelType.bytes);
    for (int64_t z = first; z < end; ++z)
    {
      const Window slice = SlicesOf(box.whole, z, z + 1);
      const Window part{ slice.size,
                         { box.corner.x, slice.size.ny > 1 ? box.corner.y : 0, slice.size.nz > 1 ? box.corner.z : 0 },
                         { box.size.nx, std::min(box.size.ny, slice.size.ny), std::min(box.size.nz, slice.size.nz) } };
      Paint(context, slice, result, { labels.Data(), settings.labelType });
      Crop(
        host, labels.Data(), (writer.Get() + (z - first) * part.size.Count()).Data(), settings.labelType.bytes, part);
    }
  }
  writer.Finish();
}

void
Segmenter::OnChosenBackend(const std::function<void(Context &)> & step)
{
  RunOnChosenBackend(settings, GetWorkload(), step, m_LastBackend, m_BackendNote);
}

bool
Segmenter::PlanAndRun(Context & context, const LabelSink & sink)
{
  try
  {
    Plan(context);
  }
  catch (const BudgetError & error)
  {
    if (context.OnDevice() && settings.backend == Backend::Auto) // The CPU may do with less.
    {
      throw Error(ErrorKind::OutOfDeviceMemory, std::string("on the GPU, ") + error.what());
    }
    throw;
  }
  return Run(context, sink);
}

void
Segmenter::Run()
{
  Restart();
  OnChosenBackend([&](Context & context) {
    m_Labels.clear();
    m_Labels.resize(Results());
    m_HoldsWhole =
      PlanAndRun(context, [&](size_t result, const Window & box, Place) { return HoldLabels(result, box); });
  });
}

LabelRoom
Segmenter::HoldLabels(size_t result, const Window & box)
{
  m_Labels[result] = {};
  m_Labels[result] = Block(HostPlace, box.size.Count() * settings.labelType.bytes);
  return { m_Labels[result].Data(), HostPlace };
}

void
Segmenter::Segment(const LabelSink & sink)
{
  Restart();
  OnChosenBackend([&](Context & context) {
    if (PlanAndRun(context, sink))
    {
      return;
    }
    TrimHostPool(0);
    // The sink may still hold the slab before, and a copy of it on its way to a file.
    const Shape    slices = Squeezed(Image().shape);
    const uint64_t bytes = std::min<uint64_t>(ShareOfBudget() / 2, 256 << 20);
    const int64_t  depth =
      std::max<int64_t>(static_cast<int64_t>(bytes) / (slices.Slice() * settings.labelType.bytes), 1);
    for (size_t result = 0; result < Results(); ++result)
    {
      for (int64_t first = 0; first < slices.nz; first += depth)
      {
        WriteLabels(context, SlicesOf(Image().shape, first, std::min(first + depth, slices.nz)), result, sink);
        context.Synchronize();
      }
    }
  });
}

ConstPixels
Segmenter::Labels(const Window & box, size_t result)
{
  Count(result);
  RequireInside(box, Image().shape);
  Require(settings.labelType == m_LabelType, ChangedType);
  m_Labels.resize(m_Counts.size());
  m_Cropped.resize(m_Counts.size());
  if (!m_HoldsWhole)
  {
    OnChosenBackend([&](Context & context) {
      WriteLabels(context, box, result, [&](size_t, const Window &, Place) { return HoldLabels(result, box); });
    });
  }
  const ConstPixels held(m_Labels[result].Data(), settings.labelType);
  if (!m_HoldsWhole || IsWholeSlices(box))
  {
    return held + (m_HoldsWhole ? IndexOf(box.whole, box.corner) : 0);
  }
  Context host({ Backend::Cpu, settings.threads, -1, {}, nullptr });
  m_Cropped[result] = Block(HostPlace, box.size.Count() * settings.labelType.bytes);
  Crop(host, held.Data(), m_Cropped[result].Data(), settings.labelType.bytes, box);
  return { m_Cropped[result].Data(), settings.labelType };
}

Table
Segmenter::GetTable(size_t result)
{
  Table table;
  OnChosenBackend([&](Context & context) { table = GetTable(context, result); });
  return table;
}

Table
Segmenter::GetTable(Context & context, size_t result)
{
  Count(result);
  Require(m_HasMeasured, "there is no table, because the run was not asked to measure");
  return MakeTable(context, result);
}

const LabelCount &
Segmenter::Count(size_t result) const
{
  Require(result < m_Counts.size(), "there is no result number ", result, "; run the filter");
  return m_Counts[result];
}

void
Segmenter::Forget()
{
  DropLabels();
  ForgetFilter();
}
} // namespace cudaseg
