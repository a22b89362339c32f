// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/measure/measurer.h"

#include "cudaseg/runtime/counters.h"
#include "measure/label_sums.h"
#include "support/backends.h"

#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace cudaseg::test
{
namespace
{
constexpr double Pi = 3.14159265358979323846;
constexpr double NaN = std::numeric_limits<double>::quiet_NaN();
constexpr double Infinity = std::numeric_limits<double>::infinity();
using Values = std::vector<double>;

struct Tables
{
  Table labels;
  Table contacts;
};

struct Running
{
  Backend  backend = Backend::Cpu;
  int      threads = 1;
  uint64_t slabDepth = 0;
  bool     hasLeastBudget = false;
};

Tables
MeasureAll(const Running & running, const ImageSource & labels, const std::vector<ImageSource> & images = {})
{
  Measurer measurer;
  measurer.options = { true, true, running.slabDepth };
  measurer.settings.backend = running.backend;
  measurer.settings.threads = running.threads;
  measurer.SetInputs(labels, images);
  measurer.settings.memoryBudget = running.hasLeastBudget ? measurer.LeastBudget() : 0;
  measurer.Run();
  EXPECT_EQ(measurer.LastBackend(), running.backend);
  return { measurer.GetTable(), measurer.GetContacts() };
}

std::vector<uint64_t>
BitsOf(const Table & table)
{
  std::vector<uint64_t> bits;
  for (const std::vector<Table::Cell> & column : table.read(0, table.rows))
  {
    std::transform(column.begin(), column.end(), std::back_inserter(bits), [](Table::Cell cell) { return cell.whole; });
  }
  return bits;
}

void
ExpectSame(const Tables & actual, const Tables & expected)
{
  EXPECT_TRUE(SameBytes(BitsOf(actual.labels), BitsOf(expected.labels)));
  EXPECT_TRUE(SameBytes(BitsOf(actual.contacts), BitsOf(expected.contacts)));
}

void
ExpectNear(const Table & table, const std::string & name, const Values & expected, double tolerance = 1e-12)
{
  const Values actual = table.Values(name);
  ASSERT_EQ(actual.size(), expected.size()) << name;
  for (size_t row = 0; row < actual.size(); ++row)
  {
    const double a = actual[row];
    const double b = expected[row];
    const bool   isNear = std::isfinite(b) ? std::abs(a - b) <= tolerance * std::max(std::abs(b), 1.0)
                          : std::isnan(b)  ? std::isnan(a)
                                           : a == b;
    ASSERT_TRUE(isNear) << name << " is " << a << " and not " << b << " in row " << row;
  }
}

/** Runs of random lengths, some of them longer than a span, with labels from 0 to `largest`. */
std::vector<uint32_t>
RandomLabels(const Shape & shape, uint32_t largest, int longestRun, unsigned seed)
{
  std::mt19937          random(seed);
  std::vector<uint32_t> labels;
  while (static_cast<int64_t>(labels.size()) < shape.Count())
  {
    const size_t length = 1 + random() % (random() % 4 == 0 ? longestRun : 2);
    labels.insert(labels.end(), length, random() % (largest + 1));
  }
  labels.resize(shape.Count());
  return labels;
}

/** Integers over their whole range, or real numbers of very different sizes with some NaN. */
template <typename T>
std::vector<T>
RandomValues(int64_t count, unsigned seed)
{
  std::mt19937   random(seed);
  std::vector<T> values(count);
  for (T & value : values)
  {
    const auto bits = static_cast<int32_t>(random());
    if constexpr (std::is_integral_v<T>)
    {
      value = static_cast<T>(bits);
    }
    else
    {
      value =
        static_cast<T>(bits % 11 == 0 ? NaN : std::ldexp(std::abs(bits / 3.0), static_cast<int>(random() % 90) - 70));
    }
  }
  return values;
}

/** The slow and obvious way to the columns of band 1, the size, the box and the contacts. */
template <typename T>
void
ExpectAsReference(const Tables &                tables,
                  const Shape &                 shape,
                  const std::vector<uint32_t> & labels,
                  const std::vector<T> &        values)
{
  std::map<uint32_t, std::vector<int64_t>>        pixels;
  std::map<std::pair<uint32_t, uint32_t>, Values> passes;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(shape, i);
    pixels[labels[i]].push_back(i);
    for (const int64_t other : { at.x > 0 ? i - 1 : i, at.y > 0 ? i - shape.nx : i, at.z > 0 ? i - shape.Slice() : i })
    {
      if (labels[i] != labels[other] && labels[i] != 0 && labels[other] != 0)
      {
        const double a = values[i];
        const double b = values[other];
        passes[std::minmax(labels[i], labels[other])].push_back(std::isnan(a + b) ? NaN : std::max(a, b));
      }
    }
  }
  pixels.erase(0);
  std::map<std::string, Values> columns;
  for (const auto & [label, indices] : pixels)
  {
    Values present;
    Values xs;
    for (const int64_t i : indices)
    {
      present.insert(present.end(), std::isnan(static_cast<double>(values[i])) ? 0 : 1, values[i]);
      xs.push_back(static_cast<double>(VoxelAt(shape, i).x));
    }
    const auto  count = static_cast<double>(present.size());
    const auto  sum = std::accumulate(present.begin(), present.end(), 0.0L);
    long double spread = 0;
    for (const double value : present)
    {
      spread += (value - sum / count) * (value - sum / count);
    }
    columns["label"].push_back(label);
    columns["pixels"].push_back(static_cast<double>(indices.size()));
    columns["centroid_x"].push_back(std::accumulate(xs.begin(), xs.end(), 0.0) / static_cast<double>(xs.size()));
    columns["min_i"].push_back(*std::min_element(xs.begin(), xs.end()));
    columns["max_i"].push_back(*std::max_element(xs.begin(), xs.end()));
    columns["max_k"].push_back(static_cast<double>(VoxelAt(shape, indices.back()).z));
    columns["pixels_1"].push_back(count);
    columns["sum_1"].push_back(static_cast<double>(sum));
    columns["mean_1"].push_back(static_cast<double>(sum / count));
    columns["std_1"].push_back(static_cast<double>(std::sqrt(spread / count)));
    columns["min_1"].push_back(present.empty() ? NaN : *std::min_element(present.begin(), present.end()));
    columns["max_1"].push_back(present.empty() ? NaN : *std::max_element(present.begin(), present.end()));
  }
  for (const auto & [name, expected] : columns)
  {
    ExpectNear(tables.labels, name, expected);
  }
  columns.clear();
  for (const auto & [pair, heights] : passes)
  {
    columns["label_a"].push_back(pair.first);
    columns["label_b"].push_back(pair.second);
    columns["faces"].push_back(static_cast<double>(heights.size()));
    columns["pass_1"].push_back(
      std::accumulate(heights.begin(), heights.end(), NaN, [](double a, double b) { return std::fmin(a, b); }));
  }
  EXPECT_EQ(tables.labels.rows, pixels.size());
  EXPECT_EQ(tables.contacts.rows, passes.size());
  for (const auto & [name, expected] : columns)
  {
    ExpectNear(tables.contacts, name, expected, 0);
  }
}

CUDASEG_BACKEND_SUITE(Measuring);

TYPED_TEST(Measuring, TwoBoxes)
{
  const std::vector<uint8_t> labels{ 7, 7, 7, 0, 0, /**/ 7, 7, 7, 2, 0, /**/ 0, 0, 2, 2, 0, /**/ 0, 0, 0, 0, 0 };
  const std::vector<int16_t> values{ 1, 2, 3, 9, 9, /**/ 4, 5, 6, -4, 9, /**/ 9, 9, 8, 2, 9, /**/ 9, 9, 9, 9, 9 };
  ImageSource                source = ImageSource::Lend(labels.data(), { 5, 4 });
  source.placement.spacing = { 2, 3, 1 };
  source.placement.origin = { 100, 200, 0 };
  const auto [table, contacts] =
    MeasureAll({ TypeParam::value }, source, { ImageSource::Lend(values.data(), { 5, 4 }) });
  ExpectNear(table, "label", { 2, 7 });
  ExpectNear(table, "area", { 18, 36 });
  ExpectNear(table, "min_j", { 1, 0 });
  ExpectNear(table, "max_i", { 3, 2 });
  ExpectNear(table, "centroid_x", { 100 + 16.0 / 3, 102 });
  ExpectNear(table, "centroid_y", { 205, 201.5 });
  ExpectNear(table, "border_pixels", { 0, 4 });
  ExpectNear(table, "border_contact", { 0, 3 * 2 + 2 * 3 });
  ExpectNear(table, "mean_1", { 2, 3.5 });
  ExpectNear(table, "std_1", { std::sqrt(24.0), std::sqrt(35.0 / 12) });
  ExpectNear(table, "min_1", { -4, 1 });
  EXPECT_DOUBLE_EQ(table.Values("major_axis")[1], 4 * std::sqrt(8.0 / 3));
  EXPECT_DOUBLE_EQ(table.Values("minor_axis")[1], 6);
  EXPECT_EQ(table.Values("major_x")[1], 1);
  EXPECT_EQ(table.Values("minor_y")[1], 1);
  ExpectNear(contacts, "faces", { 2 });
  ExpectNear(contacts, "area", { 5 });
  ExpectNear(contacts, "flat_area", { std::sqrt(13.0) });
  ExpectNear(contacts, "pass_1", { 6 });
}

TYPED_TEST(Measuring, EveryPixelTypeAndShapeAgreesWithTheReference)
{
  const std::vector<Shape> shapes{ { 70, 5, 4 }, { 33, 9, 1 }, { 1, 7, 6 }, { 64, 1, 3 },
                                   { 1, 1, 9 },  { 1, 40, 1 }, { 1, 1, 1 } };
  unsigned                 seed = 0;
  ForEachType(PixelTypes{}, [&](auto zero) {
    for (const Shape & shape : shapes)
    {
      const auto labels = RandomLabels(shape, 9, 90, ++seed);
      const auto values = RandomValues<decltype(zero)>(shape.Count(), seed);
      const auto measure = [&](const Running & running) {
        return MeasureAll(
          running, ImageSource::Lend(labels.data(), shape), { ImageSource::Lend(values.data(), shape) });
      };
      const Tables tables = measure({ TypeParam::value, 2, seed % 3 });
      ExpectAsReference(tables, shape, labels, values);
      ExpectSame(tables, measure({}));
    }
  });
}

TYPED_TEST(Measuring, LabelsOfEveryTypeGiveOneTable)
{
  const Shape shape{ 37, 6, 3 };
  auto        labels = RandomLabels(shape, 127, 40, 1);
  labels[40] = labels[41] = 0;
  const Tables expected = MeasureAll({}, ImageSource::Lend(labels.data(), shape));
  ForEachType(TypeList<uint8_t, int8_t, uint16_t, int16_t, int32_t, uint64_t, int64_t, float, double>{},
              [&](auto zero) {
                using T = decltype(zero);
                std::vector<T> typed(labels.begin(), labels.end());
                if constexpr (std::is_floating_point_v<T>)
                {
                  typed[40] = std::numeric_limits<T>::quiet_NaN();
                  typed[41] = -zero;
                }
                ExpectSame(MeasureAll({ TypeParam::value }, ImageSource::Lend(typed.data(), shape)), expected);
                if constexpr (std::is_signed_v<T>)
                {
                  typed[50] = static_cast<T>(std::is_integral_v<T> ? -3 : 2.5);
                  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, std::is_integral_v<T> ? "holds -3," : "holds 2.5,", [&] {
                    MeasureAll({ TypeParam::value }, ImageSource::Lend(typed.data(), shape));
                  }));
                }
              });
}

TYPED_TEST(Measuring, HugeLabelsKeepTheirValuesAndOrder)
{
  const std::vector<uint64_t> labels{ UINT64_MAX, 1ULL << 63, 0, (1ULL << 53) + 1, 1ULL << 53, 1 };
  const auto [table, contacts] = MeasureAll({ TypeParam::value }, ImageSource::Lend(labels.data(), { 6 }));
  const std::vector<uint64_t> cells = BitsOf(table);
  const std::vector<uint64_t> pairs = BitsOf(contacts);
  EXPECT_EQ(std::vector(cells.begin(), cells.begin() + 5),
            std::vector({ labels[5], labels[4], labels[3], labels[1], labels[0] }));
  EXPECT_EQ(std::vector(pairs.begin(), pairs.begin() + 6),
            std::vector({ labels[5], labels[4], labels[1], labels[4], labels[3], labels[0] }));
}

TYPED_TEST(Measuring, TheLeastBudgetSpillsAndGivesTheSameTables)
{
  const Shape shape{ 50, 20, 9 }; // It has several times as many labels as fit, and on a GPU as fit a batch.
  const auto  labels = RandomLabels(shape, 6000, 3, 2);
  const auto  values = RandomValues<double>(shape.Count(), 3);
  const auto  measure = [&](const Running & running) {
    return MeasureAll(running, ImageSource::Lend(labels.data(), shape), { ImageSource::Lend(values.data(), shape) });
  };
  const Tables tables = measure({ TypeParam::value, 2, 4, true });
  ExpectAsReference(tables, shape, labels, values);
  ExpectSame(tables, measure({}));
}

TYPED_TEST(Measuring, MissingPixelsAreLeftOutAndInfinityIsAValue)
{
  const std::vector<uint8_t> labels{ 1, 1, 1, 2, 2, 3, 3, 4, 4 };
  const std::vector<float>   twoBands{ 1, NAN, NAN,      4,         3,         6, NAN,      1, NAN,
                                       1, 5,   INFINITY, -INFINITY, -INFINITY, 2, INFINITY, 2, 0 };
  const std::vector<int16_t> flagged{ -99, 2, 4, -99, -99, 1, 1, 7, -99 };
  ImageSource                withNoData = ImageSource::Lend(flagged.data(), { 9 });
  withNoData.noData = -99;
  const auto [table, contacts] = MeasureAll({ TypeParam::value },
                                            ImageSource::Lend(labels.data(), { 9 }),
                                            { ImageSource::Lend(twoBands.data(), { 9 }, 2), withNoData });
  ExpectNear(table, "pixels", { 3, 2, 2, 2 });
  ExpectNear(table, "pixels_1", { 2, 0, 2, 2 });
  ExpectNear(table, "mean_1", { 2, NaN, -Infinity, 2 });
  ExpectNear(table, "sum_1", { 4, 0, -Infinity, 4 });
  ExpectNear(table, "mean_2", { 5, 1, NaN, Infinity });
  ExpectNear(table, "std_2", { 1, 0, NaN, NaN });
  ExpectNear(table, "max_2", { 6, 1, Infinity, Infinity });
  ExpectNear(table, "mean_3", { 3, NaN, 1, 7 });
  ExpectNear(table, "min_3", { 2, NaN, 1, 7 });
  ExpectNear(contacts, "pass_1", { NaN, NaN, 2 });
  ExpectNear(contacts, "pass_2", { 6, Infinity, Infinity });
  ExpectNear(contacts, "pass_3", { NaN, NaN, 7 });
}

TYPED_TEST(Measuring, ALargeOffsetKeepsTheDeviation)
{
  const Shape                shape{ 100, 10 };
  const std::vector<uint8_t> labels(shape.Count(), 1);
  Values                     values;
  while (values.size() < labels.size())
  {
    values.insert(values.end(), { 1e9 + 0.125, 1e9 + 2.125 });
  }
  const Table table = MeasureAll({ TypeParam::value },
                                 ImageSource::Lend(labels.data(), shape),
                                 { ImageSource::Lend(values.data(), shape) })
                        .labels;
  ExpectNear(table, "mean_1", { 1e9 + 1.125 }, 0);
  ExpectNear(table, "std_1", { 1 }, 1e-9);
}

TYPED_TEST(Measuring, ArraysInTheContextsMemoryAreNotCopied)
{
  const Shape            shape{ 40, 6, 3 };
  const auto             labels = RandomLabels(shape, 20, 50, 4);
  const auto             values = RandomValues<float>(shape.Count(), 5);
  Context                context(On(TypeParam::value));
  const Buffer<uint32_t> heldLabels(context, labels);
  const Buffer<float>    heldValues(context, values);
  context.Synchronize(); // The measurer has a stream of its own.
  const Counters before = GetCounters();
  const Tables   tables = MeasureAll({ TypeParam::value },
                                     ImageSource::Lend(heldLabels.Data(), shape, 1, context.GetPlace()),
                                     { ImageSource::Lend(heldValues.Data(), shape, 1, context.GetPlace()) });
  EXPECT_EQ(GetCounters().uploads, before.uploads);
  EXPECT_EQ(GetCounters().downloads, before.downloads);
  EXPECT_EQ(GetCounters().kernelLaunches > before.kernelLaunches, context.OnDevice());
  ExpectAsReference(tables, shape, labels, values);
}

TYPED_TEST(Measuring, TheFiltersMeansAreThoseOfTheFullTable)
{
  const Shape shape{ 75, 8, 2 };
  const auto  labels = RandomLabels(shape, 12, 90, 6);
  ForEachType(PixelTypes{}, [&](auto zero) {
    using T = decltype(zero);
    auto values = RandomValues<T>(2 * shape.Count(), 7);
    std::replace_if(values.begin(), values.end(), [](double value) { return std::isnan(value); }, zero);
    values[200] = std::numeric_limits<T>::infinity(); // That is 0 for an integer.
    const Table table =
      MeasureAll({}, ImageSource::Lend(labels.data(), shape), { ImageSource::Lend(values.data(), shape, 2) }).labels;
    const auto meansOn = [&](Backend backend, size_t band) {
      Context                context(On(backend));
      const Buffer<uint32_t> heldLabels(context, labels);
      const Buffer<T>        heldValues(context, values);
      LabelSums              sums(shape, { { { ElementType::Of<T>(), 2 } } }, 1 << 20, "");
      sums.Add(context, { WholeOf(shape), heldLabels.Data(), { { heldValues.Data() } } });
      Values means;
      for (const double label : table.Values("label"))
      {
        means.push_back(sums.MeanOf(sums.RecordOf(static_cast<uint64_t>(label), 0), band));
      }
      EXPECT_TRUE(std::isnan(sums.MeanOf(sums.RecordOf(13, 5), band)));
      return means;
    };
    ExpectNear(table, "mean_1", meansOn(TypeParam::value, 0));
    ExpectNear(table, "mean_2", meansOn(TypeParam::value, 1));
    EXPECT_TRUE(SameBytes(meansOn(TypeParam::value, 1), meansOn(Backend::Cpu, 1)));
  });
}

TYPED_TEST(Measuring, TheFiltersMeansKeepNaNAndInfinity)
{
  Context               context(On(TypeParam::value));
  const Buffer<uint8_t> labels(context, { 1, 1, 2, 3, 2, 3, 4, 4 });
  const Buffer<double>  values(context, { 1, NaN, -Infinity, Infinity, 2, -Infinity, 1, 2 });
  LabelSums             sums({ 8 }, { { { ElementType::Of<double>(), 1 } } }, 1 << 20, "");
  sums.Add(context, { WholeOf({ 8 }), labels.Data(), { { values.Data() } } });
  EXPECT_TRUE(std::isnan(sums.MeanOf(sums.RecordOf(1, 0))));
  EXPECT_EQ(sums.MeanOf(sums.RecordOf(2, 1)), -Infinity);
  EXPECT_TRUE(std::isnan(sums.MeanOf(sums.RecordOf(3, 2))));
  EXPECT_EQ(sums.MeanOf(sums.RecordOf(4, 3)), 1.5);
}

TYPED_TEST(Measuring, MomentsFarFromTheOriginCarryIntoTheHighWord)
{
  const Window          box{ { 1 << 28, 1 << 28 }, { 1 << 27, 1 << 27 }, { 64, 40 } };
  Context               context(On(TypeParam::value));
  const Buffer<uint8_t> labels(context, std::vector<uint8_t>(box.size.Count(), 1));
  LabelSums             sums(box.whole, { {}, 2 }, 1 << 20, "");
  sums.Add(context, { box, labels.Data(), {} });
  const uint64_t * record = sums.RecordOf(1, 0);
  const auto &     position = measure::PartOf<measure::PositionSums>(record);
  const auto &     squares = measure::PartOf<measure::ShapeSums>(record, measure::ShapeWord).products[0];
  EXPECT_GT(squares.high, 0U);
  EXPECT_EQ(measure::Covariance(position.pixels, position.indices[0], position.indices[0], squares),
            (64 * 64 - 1) / 12.0);
}

TEST(CpuMeasuring, NoThreadCountOrInstructionSetChangesABit)
{
  const Shape shape{ 90, 70, 24 };
  const auto  labels = RandomLabels(shape, 60, 70, 8);
  const auto  reals = RandomValues<double>(shape.Count(), 9);
  const auto  wholes = RandomValues<uint16_t>(shape.Count(), 10);
  const auto  measure = [&](const Running & running) {
    return MeasureAll(running,
                      ImageSource::Lend(labels.data(), shape),
                      { ImageSource::Lend(reals.data(), shape), ImageSource::Lend(wholes.data(), shape) });
  };
  const Tables expected = measure({});
  ForEachCpuSetUp([&](const ContextOptions & options) {
    ExpectSame(measure({ Backend::Cpu, options.threads, 0, options.threads == 7 }), expected);
  });
}

TEST(CpuMeasuring, PartsInAnyOrderJoinToTheSameTables)
{
  const Shape shape{ 45, 8, 7 };
  const auto  labels = RandomLabels(shape, 30, 50, 11);
  const auto  values = RandomValues<float>(shape.Count(), 12);
  Measurer    measurer;
  measurer.options.findsContacts = true;
  measurer.settings.backend = Backend::Cpu;
  measurer.SetInputs(ImageSource::Lend(labels.data(), shape), { ImageSource::Lend(values.data(), shape) });
  measurer.Run();
  const Tables                               whole{ measurer.GetTable(), measurer.GetContacts() };
  std::vector<std::optional<Measurer::Part>> parts{
    measurer.RunPart(3, 7), measurer.RunPart(0, 1), measurer.RunPart(1, 3), {}
  };
  measurer.Join([&parts, next = 0]() mutable { return parts[next++]; });
  ExpectSame({ measurer.GetTable(), measurer.GetContacts() }, whole);
}

/** The table of the voxels whose centres satisfy `isInside(x, y, z)`, within 22 units of the origin. */
template <typename TIsInside>
Table
TableOfBody(const Vector3 & spacing, unsigned dimension, const TIsInside & isInside)
{
  const auto  size = [&](unsigned axis) { return axis < dimension ? static_cast<int64_t>(44 / spacing[axis]) : 1; };
  const Shape shape{ size(0), size(1), size(2) };
  std::vector<uint8_t> labels;
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const auto [x, y, z] = VoxelAt(shape, i);
    labels.push_back(
      isInside(x * spacing[0] - 21.3, y * spacing[1] - 21.6, dimension == 3 ? z * spacing[2] - 21.1 : 0));
  }
  ImageSource source = ImageSource::Lend(labels.data(), shape);
  source.placement.spacing = spacing;
  return MeasureAll({}, source).labels;
}

TEST(CpuMeasuring, ABallHasItsTrueSurfaceAtAnySpacing)
{
  const auto ball = [](double x, double y, double z) { return x * x + y * y + z * z < 20 * 20; };
  for (const Vector3 & spacing : { Vector3{ 1, 1, 1 }, { 0.5, 0.5, 2 }, { 0.4, 1.3, 0.8 } })
  {
    const Table volume = TableOfBody(spacing, 3, ball);
    ExpectNear(volume, "surface", { 4 * Pi * 400 }, 0.01);
    ExpectNear(volume, "sphericity", { 1 }, 0.01);
    ExpectNear(volume, "equivalent_diameter", { 40 }, 0.01);
    ExpectNear(volume, "minor_axis", { 40 }, 0.01);
    const Table slice = TableOfBody(spacing, 2, ball);
    ExpectNear(slice, "perimeter", { 2 * Pi * 20 }, 0.02);
    ExpectNear(slice, "sphericity", { 1 }, 0.02);
  }
}

TEST(CpuMeasuring, ATiltedEllipsoidHasItsAxes)
{
  const Table table = TableOfBody({ 0.5, 0.5, 1 }, 3, [](double x, double y, double z) {
    return std::pow((0.6 * x + 0.8 * z) / 20, 2) + std::pow(y / 12, 2) + std::pow((0.8 * x - 0.6 * z) / 7, 2) < 1;
  });
  for (const auto & [name, value] : std::map<std::string, double>{ { "major_axis", 40 },
                                                                   { "middle_axis", 24 },
                                                                   { "minor_axis", 14 },
                                                                   { "major_x", 0.6 },
                                                                   { "major_z", 0.8 },
                                                                   { "middle_y", 1 },
                                                                   { "minor_x", 0.8 },
                                                                   { "minor_z", -0.6 } })
  {
    ExpectNear(table, name, { value }, 0.01);
  }
}

TEST(CpuMeasuring, RefusesWhatItCannotMeasure)
{
  const std::vector<uint8_t> labels(12, 1);
  Measurer                   measurer;
  const auto refuses = [](const char * text, const auto & call) { return Fails(ErrorKind::InvalidInput, text, call); };
  EXPECT_TRUE(refuses("call SetInputs", [&] { measurer.Run(); }));
  EXPECT_TRUE(refuses("another size", [&] {
    measurer.SetInputs(ImageSource::Lend(labels.data(), { 4, 3 }), { ImageSource::Lend(labels.data(), { 3, 4 }) });
  }));
  measurer.SetInputs(ImageSource::Lend(labels.data(), { 4, 3 }));
  EXPECT_TRUE(refuses("no table", [&] { measurer.GetTable(); }));
  measurer.settings.memoryBudget = measurer.LeastBudget() - 1;
  EXPECT_TRUE(refuses("give it a memory of", [&] { measurer.Run(); }));
  ++measurer.settings.memoryBudget;
  measurer.Run();
  EXPECT_TRUE(refuses("no contacts", [&] { measurer.GetContacts(); }));
}
} // namespace
} // namespace cudaseg::test
