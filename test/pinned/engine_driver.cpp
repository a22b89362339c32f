// SPDX-License-Identifier: Apache-2.0
// Runs one job through the engine alone, so that it can be built for machines that have neither ITK nor Python.
//
//     pinned_engine FILTER image=TYPE,BANDS,X,Y[,Z] [spacing=X,Y[,Z]] [memory=BYTES] [OPTION=VALUE]..
//
// The options are those of the filter's list, and a list of values has commas. A further image is described as `image`
// is. An image's pixels are in the file <name>.raw, and TYPE is as in NumPy's codes, such as u1 or f4.
//
// The job runs once for each instruction set. Its labels go to labels_<set>.raw as uint32, and a line names the set and
// says whether the image was "streamed" or "whole".
#include "cudaseg/nuclei/segmenter.h"
#include "cudaseg/region_growing/segmenter.h"
#include "cudaseg/runtime/instruction_set.h"
#include "cudaseg/watershed/segmenter.h"
#if PINNED_RAY_TRACING
#  include "cudaseg/ray_tracing/segmenter.h"
#endif

#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>

namespace
{
using namespace cudaseg;
using Arguments = std::map<std::string, std::string>;

std::vector<std::string>
Split(const std::string & text)
{
  std::vector<std::string> items;
  std::istringstream       stream(text);
  for (std::string item; std::getline(stream, item, ',');)
  {
    items.push_back(item);
  }
  return items;
}

std::vector<double>
ToNumbers(const std::string & text)
{
  std::vector<double> numbers;
  for (const std::string & item : Split(text))
  {
    numbers.push_back(std::stod(item));
  }
  return numbers;
}

OptionValue
ToValue(Option::Kind kind, const std::string & text)
{
  switch (kind)
  {
    case Option::Kind::Flag:
      return text == "True";
    case Option::Kind::Number:
      return std::stod(text);
    case Option::Kind::Integer:
      return uint64_t{ std::stoull(text) };
    case Option::Kind::Numbers:
    case Option::Kind::Integers:
      return ToNumbers(text);
    case Option::Kind::Names:
      return Split(text);
    default:
      return text;
  }
}

std::unique_ptr<Segmenter>
MakeSegmenter(const std::string & filter)
{
  if (filter == "watershed")
  {
    return std::make_unique<WatershedSegmenter>();
  }
  if (filter == "grow")
  {
    return std::make_unique<RegionGrowingSegmenter>();
  }
  if (filter == "nuclei")
  {
    return std::make_unique<NucleiSegmenter>();
  }
#if PINNED_RAY_TRACING
  if (filter == "raytrace")
  {
    return std::make_unique<RayTracingSegmenter>();
  }
#endif
  throw std::invalid_argument("there is no filter " + filter);
}

/** `files` takes the pixels, which the source only borrows. */
ImageSource
ReadImage(const std::string & name, const Arguments & arguments, std::deque<std::vector<char>> & files)
{
  const std::vector<std::string> fields = Split(arguments.at(name));
  const std::string &            code = fields.at(0);
  const ElementType type{ static_cast<uint8_t>(std::stoi(code.substr(1))), code[0] != 'u', code[0] == 'f' };
  const unsigned    bands = std::stoi(fields.at(1));
  const bool        isVolume = fields.size() > 4;
  const Shape       shape{ std::stoll(fields.at(2)), std::stoll(fields.at(3)), isVolume ? std::stoll(fields[4]) : 1 };

  std::ifstream             file(name + ".raw", std::ios::binary);
  const std::vector<char> & bytes =
    files.emplace_back(std::istreambuf_iterator(file), std::istreambuf_iterator<char>());
  if (bytes.size() != static_cast<size_t>(shape.Count()) * bands * type.bytes)
  {
    throw std::invalid_argument(name + ".raw does not have the size of its image");
  }
  ImageSource source = ImageSource::Lend({ bytes.data(), type }, shape, bands);
  source.placement.dimension = isVolume ? 3 : 2;
  if (const auto given = arguments.find("spacing"); given != arguments.end())
  {
    const std::vector<double> spacing = ToNumbers(given->second);
    std::copy_n(spacing.begin(), std::min<size_t>(spacing.size(), 3), source.placement.spacing.begin());
  }
  return source;
}

void
RunJob(const std::string & filter, const Arguments & arguments, const std::string & instructionSet)
{
  SetInstructionSet(instructionSet);
  const std::unique_ptr<Segmenter> segmenter = MakeSegmenter(filter);
  segmenter->settings.backend = Backend::Cpu;
  OptionList options = segmenter->ListOptions();
  segmenter->inputOptions.AddTo(options);

  std::deque<std::vector<char>> files;
  Segmenter::Images             others;
  for (const auto & [name, text] : arguments)
  {
    Option * const option = options.Find(name);
    if (name == "memory")
    {
      segmenter->settings.memoryBudget = std::stoull(text);
    }
    else if (name == "mask" || (option != nullptr && option->role))
    {
      others.emplace(name, ReadImage(name, arguments, files));
    }
    else if (name != "image" && name != "spacing")
    {
      options.Set(name, option != nullptr ? ToValue(option->kind, text) : OptionValue());
    }
  }
  for (Option & option : options)
  {
    option.isGiven = option.isGiven || others.count(option.name) > 0;
  }
  options.Check();

  const ImageSource image = ReadImage("image", arguments, files);
  segmenter->SetInputs(image, others);
  std::vector<uint32_t> labels(image.shape.Count());
  segmenter->Segment(
    [&](size_t, const Window & box, Place) { return LabelRoom{ labels.data() + box.RowStart(0), HostPlace }; });
  std::ofstream("labels_" + instructionSet + ".raw", std::ios::binary)
    .write(reinterpret_cast<const char *>(labels.data()),
           static_cast<std::streamsize>(labels.size() * sizeof(uint32_t)));
  std::cout << instructionSet << (segmenter->Streams() ? " streamed\n" : " whole\n");
}
} // namespace

int
main(int argc, char ** argv)
{
  try
  {
    Arguments arguments;
    for (int i = 2; i < argc; ++i)
    {
      const std::string argument = argv[i];
      const size_t      equals = argument.find('=');
      arguments[argument.substr(0, equals)] = argument.substr(equals + 1);
    }
    for (const std::string & instructionSet : InstructionSets())
    {
      RunJob(argc > 1 ? argv[1] : "", arguments, instructionSet);
    }
    return 0;
  }
  catch (const std::exception & error)
  {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
