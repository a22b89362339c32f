// SPDX-License-Identifier: Apache-2.0

#include "job/job_options.h"

#include "common/console.h"
#include "common/parallel.h"

#include "cudaseg/runtime/scratch_file.h"

namespace cudaseg::app
{
using Kind = Option::Kind;

void
AddReadOptions(OptionList & list, ReadOptions & options, bool choosesChannels)
{
  if (choosesChannels)
  {
    list.Add("channel", options.channels, "The channels to use, by number from 1 or by name")
      .Default("OMP_NUM_THREADS, or else all")
      .Form("C[,C..]");
  }
  // Slicer has its own controls for these two.
  list.Add("time", options.time, "The time point, from 1").Range(1).Form("T").NotInPanel();
  list.Add("spacing", options.spacing, "The size of a voxel, in the unit that 'cudaseg info FILE' prints")
    .Positive()
    .Length(2, 3)
    .Form("X,Y[,Z]")
    .Default("the file's")
    .NotInPanel();
}

void
AddInputOptions(OptionList & list, Segmenter & segmenter, JobOptions & options)
{
  for (Option & option : segmenter.ListOptions())
  {
    list.push_back(option.role ? BindPath(option, options.images[option.name]) : option);
  }
  AddPath(list, "IN", Kind::AnyImage, options.input, "The image to segment")
    .Form("FILE|FOLDER|-")
    .Label("Input")
    .Required();
  BindPath(list.AddImage(
             "mask", ImageRole::Mask, "Segment only where this image is not zero, or in the polygons of this file"),
           options.images["mask"]);
  for (const char * name : { "zones", "markers" })
  {
    if (list.Find(name) != nullptr)
    {
      AddIdFieldOption(list, options, '`' + std::string(name) + '`');
    }
  }
  segmenter.inputOptions.AddTo(list);
  AddReadOptions(list, options.reading, false);
  AddRunOptions(list, options, /* hasReport */ true);
}

void
AddRunOptions(OptionList & list, JobOptions & options, bool hasReport)
{
  list.AddChoice("backend", options.backend, { Backend::Auto, Backend::Cpu, Backend::Cuda }, "Where the filters run")
    .Default("CUDASEG_BACKEND, or else the GPU if the job is large enough")
    .Advanced();
  list.Add("threads", options.threads, "CPU threads").Range(1, 4096).Default("all").Advanced();
  AddBytes(list, "memory", options.memory, "The memory budget, such as 512M")
    .Default("half of what is available")
    .Advanced();
  AddPath(list, "scratch", Kind::Folder, options.scratch, "Where to keep what exceeds the budget")
    .Default("TMPDIR, or /var/tmp")
    .Advanced();
  if (hasReport)
  {
    AddFile(list, "report", ".json", options.report, "Write JSON with the back end, the results and the times");
  }
  list.Add("overwrite", options.overwrites, "Also replace files that are not named and no earlier run wrote")
    .NotInPanel();
  list.Add("quiet", options.quiet, "Print no notes, summary or progress").NotInPanel();
}

void
ApplyRunOptions(const JobOptions & options, RunSettings & settings, Notes & notes)
{
  if (!options.scratch.empty())
  {
    try
    {
      const ScratchFile trial(options.scratch.string());
    }
    catch (const Error & error)
    {
      throw InputError(error.what());
    }
  }
  if (options.threads)
  {
    SetThreadCount(*options.threads);
  }
  settings.backend = options.backend ? *options.backend : GetDefaultBackend();
  if (settings.backend == Backend::Cuda && GetCudaStatus().devices.empty())
  {
    throw std::runtime_error("CUDA is unavailable: " + GetCudaStatus().unavailableReason + "; use --backend cpu");
  }
  settings.threads = static_cast<int>(ThreadCount());
  settings.scratchDirectory = options.scratch.string();
  settings.spelling = Spelling::Command;
  settings.note = settings.warn = [&notes](const std::string & note) {
    if (std::count(notes.begin(), notes.end(), note) == 0)
    {
      notes.push_back(note);
    }
  };
  if (!options.quiet)
  {
    EnableProgress();
  }
}

void
AddOutputOptions(OptionList & list, JobOptions & options)
{
  AddPath(list, "OUT", Kind::LabelImage, options.output, "The labels; a file's extension picks its format")
    .Form("FILE|-")
    .Label("Output labels")
    .Output()
    .Required();
  list
    .AddChoice("label_type",
               options.labelType,
               std::vector{ SampleType::UInt16, SampleType::UInt32, SampleType::UInt64 },
               { "uint16", "uint32", "uint64" },
               "The type of OUT's pixels")
    .Default("uint32, or uint16 for PNG, MRC and a TIFF for ITK-SNAP")
    .NotInPanel();
  list.Add("compress", options.compress, "Compress NRRD and MetaImage outputs").NotInPanel();
  AddFile(list, "preview", ".png", options.preview, "Write a PNG of the outlines over the input");
  AddPath(list, "table", Kind::Table, options.table, "Write CSV with a row for each label").Output();
  AddPolygonOptions(list, options);
  AddPath(
    list, "slicer_colours", Kind::Table, options.slicerColours, "Write names and colours for a label map in Slicer")
    .Label("Colour table")
    .Output()
    .extensions = ".ctbl";
  AddFile(list, "itksnap_labels", ".txt", options.snapLabels, "Write names and colours for ITK-SNAP").NotInPanel();
  AddFile(list, "itksnap_workspace", ".itksnap", options.snapWorkspace, "Write an ITK-SNAP workspace with IN and OUT")
    .Excludes({ "spacing" }) // ITK-SNAP would show IN at its own spacing.
    .NotInPanel();
  AddFile(list, "returnparameterfile", "", options.slicerResults, "").NotInPanel();
}

void
AddPolygonOptions(OptionList & list, JobOptions & options)
{
  AddFile(list,
          "polygons",
          ".gpkg,.geojson",
          options.polygons.path,
          "Write the outlines and the table of a 2D image as .gpkg or .geojson")
    .NotInPanel();
  list.Add("smooth_polygons", options.polygons.smooths, "Replace the steps of the outlines by straight lines")
    .Needs({ "polygons" })
    .NotInPanel();
}

void
AddIdFieldOption(OptionList & list, JobOptions & options, const std::string & features)
{
  const auto set = [&field = options.idField](const OptionValue & name) { field = std::get<std::string>(name); };
  list
    .emplace_back(Option{
      "id_field", Kind::Text, "The attribute with the ids, if " + features + " is a file of polygons", {}, set })
    .Form("NAME")
    .Default("one that looks like an id, or else the features' numbers")
    .NotInPanel();
}

void
AddMeanOption(OptionList & list, JobOptions & options)
{
  AddPath(list, "mean", Kind::ScalarImage, options.mean, "Write an image in which each region has its mean input value")
    .Output();
}

void
AddShownBandsOption(OptionList & list, JobOptions & options, const std::string & pictures)
{
  Option & option = list.Add("show_bands", options.shownBands, "The bands of " + pictures + ", counted from 1")
                      .Range(1)
                      .Form("R,G,B")
                      .Default("the first three")
                      .Advanced();
  option.set = [set = option.set](const OptionValue & bands) {
    const std::size_t count = std::get<std::vector<double>>(bands).size();
    count == 1 || count == 3 ? set(bands) : throw BadValue("that is neither one band nor three");
  };
}
} // namespace cudaseg::app
