// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "array.h"

#include "cudaseg/runtime/transfer.h"
#include "cudaseg/segmenter/segmenter.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace cudaseg::python
{
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/** Calls `work(context)` without the GIL, on the segmenter's back end, and returns what it gives. */
template <typename TWork>
auto
RunStep(Segmenter & segmenter, const TWork & work)
{
  const nb::gil_scoped_release              release;
  decltype(work(std::declval<Context &>())) result{};
  segmenter.OnChosenBackend([&](Context & context) { result = work(context); });
  return result;
}

/** Fills an array on the host with `count` labels, which `paint(pixels)` writes to the context's memory. */
template <typename TPaint>
bool
PaintInto(Context & context, const Array & labels, int64_t count, const TPaint & paint)
{
  if (labels.Count() != count || labels.place != HostPlace)
  {
    throw Error(ErrorKind::InvalidInput, "the array for the labels has another size than their box");
  }
  const Buffer<char> onDevice(context, context.OnDevice() ? labels.Bytes() : 0);
  paint(Pixels(context.OnDevice() ? onDevice.Data() : labels.data, labels.type));
  if (context.OnDevice())
  {
    context.Synchronize();
    Download(context, labels.data, onDevice.Data(), labels.Bytes());
  }
  return true;
}

/** A dictionary with a NumPy array for each column. */
nb::dict
ToColumns(const Table & table);

void
BindArray(nb::module_ & module);
void
BindFilters(nb::module_ & module);
void
BindSegmenter(nb::module_ & module);
void
BindMeasurer(nb::module_ & module);
void
BindWatershedSlabs(nb::module_ & module);
void
BindNucleiTiles(nb::module_ & module);
void
BindPolygons(nb::module_ & module);
void
BindSlides(nb::module_ & module);
} // namespace cudaseg::python
