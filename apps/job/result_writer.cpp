// SPDX-License-Identifier: Apache-2.0

#include "job/result_writer.h"

#include "common/console.h"
#include "common/parallel.h"
#include "outputs/csv.h"
#include "outputs/slicer_segments.h"
#include "outputs/slicer_tables.h"
#include "streaming/output.h"
#include "streaming/slabs.h"

#include <cmath>
#include <cstring>
#include <numeric>

namespace cudaseg::app
{
namespace
{
/** The slab in `type`, on samples of its own. */
Image
CopyAs(const Image & slab, SampleType type)
{
  if (type != slab.type)
  {
    return CastImage(slab, type);
  }
  Image copy = MakeImage(slab.geometry, type);
  std::memcpy(copy.samples.get(), slab.samples.get(), slab.ByteCount());
  return copy;
}
} // namespace

Image
FetchLabels(Job & job, std::size_t result, std::size_t first, std::size_t count)
{
  const Geometry &  geometry = job.inputs->Header().geometry;
  const ConstPixels labels = job.segmenter.Labels(BoxOfLayers(geometry, first, count), result);
  Image             slab = MakeHeader(geometry, SampleTypeOf(labels.Type())).MakeSlab(0);
  slab.geometry.size[2] = count;
  slab.samples.reset(const_cast<void *>(labels.Data()), [](void *) {});
  return slab;
}

Image
PaintMeans(const Image & labels, const Image & header, const MeansOf & meansOf, bool isThreadSafe)
{
  Image means = MakeHeader(labels.geometry, header.type);
  means.bands = header.bands;
  means.Allocate();
  const std::size_t width = labels.geometry.size[0];
  const std::size_t rows = labels.SampleCount() / width;
  const std::size_t tasks = isThreadSafe ? std::min<std::size_t>(rows, 64) : 1;
  ParallelFor(tasks, [&](std::size_t task) {
    std::vector<double> mean(means.bands);
    VisitLabelType(labels.type, [&](auto label) {
      VisitType(means.type, [&](auto zero) {
        using T = decltype(zero);
        const auto * const in = labels.Data<decltype(label)>();
        T * const          out = means.Data<T>();
        const std::size_t  bands = means.bands;
        for (std::size_t i = rows * task / tasks * width, end = rows * (task + 1) / tasks * width; i < end;)
        {
          const std::size_t start = i;
          i = std::find_if(in + i, in + end, [own = in[i]](auto next) { return next != own; }) - in;
          in[start] != 0 ? meansOf(in[start], mean.data()) : std::fill(mean.begin(), mean.end(), 0);
          for (std::size_t band = 0; band < bands; ++band)
          {
            const auto value = static_cast<T>(std::is_integral_v<T> ? std::round(mean[band]) : mean[band]);
            for (std::size_t pixel = start; pixel < i; ++pixel)
            {
              out[pixel * bands + band] = value;
            }
          }
        }
      });
    });
  });
  return means;
}

void
ResultWriter::Sweep(std::size_t result, const char * stage, const SlabVisitor & visit)
{
  // How many sweeps there will be is not known, so each fills half of what is left.
  const double     from = m_Progress;
  const Geometry & geometry = m_Job.inputs->Header().geometry;
  m_Progress = (from + 1) / 2;
  const double perLayer = (m_Progress - from) / static_cast<double>(geometry.LayerCount());
  ForEachSlab(geometry, m_Job.shares.outputLayers, [&](std::size_t first, std::size_t count) {
    ShowProgress(stage, from + perLayer * static_cast<double>(first));
    visit(first, FetchLabels(m_Job, result, first, count));
  });
}

std::string
ResultWriter::WriteLegend(const ViewerFiles & viewers, LabelCount labels)
{
  viewers.CheckLabels(labels.count, labels.largest, m_Remedy, m_Job.report.notes);
  if (!viewers.NeedLegend())
  {
    return {};
  }
  if (labels.given.empty() && labels.largest > labels.count) // The pixels off a sparse net have a label of their own.
  {
    labels.given.resize(++labels.count, labels.largest);
    std::iota(labels.given.begin(), labels.given.end() - 1, 1);
  }
  const ScopedTimer timer(m_Job.report.writeSeconds);
  return viewers.Write({ m_Noun, labels, givenLabels }, m_Job.inputs->Header().geometry);
}

void
ResultWriter::Write(std::size_t result, const SlabVisitor & visit)
{
  const ResultFiles & files = m_Job.results[result];
  const LabelCount &  labels = m_Job.segmenter.Count(result);
  const std::string   fields = WriteLegend(files.viewers, labels);
  files.CheckLabels(labels.count, labels.largest);
  Preview * const preview = m_Job.inputs->GetPreview();
  Report &        report = m_Job.report;
  {
    Image header = MakeHeader(m_Job.viewerGeometry.value_or(m_Job.inputs->Header().geometry), files.labelType);
    header.noData = 0;
    if (IsSlicerSegmentation(files.output))
    {
      header.geometry.dimension = 3;
    }
    const TiffLayout layout = files.LayoutFor(header.geometry, m_Job.inputs->GetSlide() != nullptr);
    Output           output(files.labels.Create(header, m_Job.shares.encoder, layout, fields), report.writeSeconds);
    Sweep(result, "writing", [&](std::size_t first, const Image & slab) {
      if (visit)
      {
        visit(first, slab);
      }
      if (preview != nullptr)
      {
        preview->AddLabels(first, slab);
      }
      output.Append(m_Job.segmenter.HoldsLabels() ? CastImage(slab, header.type) : CopyAs(slab, header.type));
    });
    output.Close();
  }
  m_Job.inputs->Release();
  if (preview != nullptr)
  {
    ShowProgress("preview", m_Progress);
    const Legend legend{ m_Noun, {}, givenLabels };
    preview->Write(
      m_Job.files.Stage(files.preview), m_Job.shares.encoder, report.writeSeconds, tintsPreview ? &legend : nullptr);
  }
  if (!files.table.empty())
  {
    const ScopedTimer timer(report.writeSeconds);
    const Table       table = m_Job.segmenter.GetTable(result);
    WriteCsv(table, m_Job.files.Stage(files.table), m_Job.shares.encoder, givenLabels);
    if (!files.tableSchema.empty())
    {
      WriteTableSchema(table, m_Job.files.Stage(files.tableSchema));
    }
  }
  if (files.polygons)
  {
    // What the filter still holds is far less than it took to run.
    const ScopedTimer timer(report.writeSeconds);
    const auto        sweep = [&](const auto & take) {
      Sweep(result, "polygons", [&](std::size_t, const Image & slab) { take(slab); });
    };
    files.polygons->Write(
      m_Job.inputs->Header().geometry, m_Job.segmenter.GetTable(result), sweep, hasParts, m_Job.shares.filter / 2);
  }
  report.labelType = NameOf(files.labelType);
  report.results.push_back({ files.output, labels.count });
}

void
ResultWriter::WriteMeans(std::size_t result, const MeansOf & meansOf, bool isThreadSafe)
{
  if (const auto & file = m_Job.results[result].mean)
  {
    const Image & values = m_Job.inputs->Header();
    Image         header = MakeHeader(values.geometry, MeanType(*file, values, m_Job.inputs->StoredType()));
    header.bands = values.bands;
    Output output(file->Create(header, m_Job.shares.encoder), m_Job.report.writeSeconds);
    Sweep(result, "means", [&](std::size_t, const Image & slab) {
      output.Append(PaintMeans(slab, header, meansOf, isThreadSafe));
    });
    output.Close();
  }
}
} // namespace cudaseg::app
