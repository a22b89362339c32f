// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "job/job.h"

namespace cudaseg::app
{
/** Gives the means of a label's bands. */
using MeansOf = std::function<void(std::uint64_t label, double * means)>;

/** A slab in which each label is replaced by its means, rounded if the header's type is an integer. Label 0 gives 0.
 * Rows are painted in parallel if `meansOf` allows that. */
Image
PaintMeans(const Image & labels, const Image & header, const MeansOf & meansOf, bool isThreadSafe);

/** Writes the results of a job that has run: labels, previews, tables, and what viewers need. */
class ResultWriter
{
public:
  using SlabVisitor = std::function<void(std::size_t first, const Image & labels)>;

  /** `noun` names each label in a viewer, and `remedy` says how to get fewer of them. */
  ResultWriter(Job & job, std::string noun, std::string remedy)
    : m_Job(job)
    , m_Noun(std::move(noun))
    , m_Remedy(std::move(remedy))
  {}

  /** Calls `visit` for each slab of one result's labels, in order. */
  void
  Sweep(std::size_t result, const char * stage, const SlabVisitor & visit);

  /** Writes the labels, and any preview, table and polygons. It shows each slab to `visit` on the way. */
  void
  Write(std::size_t result = 0, const SlabVisitor & visit = {});

  /** Writes the image of means, if it was asked for. */
  void
  WriteMeans(std::size_t result, const MeansOf & meansOf, bool isThreadSafe);

  GivenLabels givenLabels;          /**< These keep the names and colours that the user gave them. */
  bool        hasParts = true;      /**< A label may be several patches of pixels that share no edge. */
  bool        tintsPreview = false; /**< The preview shows each region in the colour that viewers get. */

private:
  /** Writes what tells viewers of the labels. Returns the part of it that belongs in their header. */
  std::string
  WriteLegend(const ViewerFiles & viewers, LabelCount labels);

  Job &       m_Job;
  std::string m_Noun;
  std::string m_Remedy;
  double      m_Progress = Job::ComputeEnd;
};

/** Some layers of a result's labels. They are valid until the next are fetched. */
Image
FetchLabels(Job & job, std::size_t result, std::size_t first, std::size_t count);
} // namespace cudaseg::app
