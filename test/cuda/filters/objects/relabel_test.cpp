// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/relabel/relabel.h"

#include "support/backends.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

namespace cudaseg::test
{
namespace
{
using Wide = std::vector<uint64_t>;

struct Result
{
  Wide     labels;
  Wide     sizes;
  uint64_t originalCount;

  bool
  operator==(const Result & other) const
  {
    return labels == other.labels && sizes == other.sizes && originalCount == other.originalCount;
  }
};

/** In place where the types allow it. */
template <typename TInput, typename TOutput>
Result
Relabel(const ContextOptions & where, const Wide & labels, const RelabelOptions & options = {})
{
  Context               context(where);
  const Buffer<TInput>  input(context, std::vector<TInput>(labels.begin(), labels.end()));
  const Buffer<TOutput> spare(context, input.Count());
  const Relabelling     relabelling(context, input.Data(), input.Count(), ElementType::Of<TOutput>(), options);
  const auto &          output = std::get<std::is_same_v<TInput, TOutput> ? 0 : 1>(std::tie(input, spare));
  relabelling.Write(output.Data());
  const std::vector<TOutput> written = ToVector(context, output);
  return { { written.begin(), written.end() }, relabelling.Sizes(), relabelling.OriginalCount() };
}

Result
Reference(const Wide & labels, const RelabelOptions & options)
{
  std::map<uint64_t, uint64_t> values;
  for (const uint64_t label : labels)
  {
    ++values[label];
  }
  values.erase(0);
  std::vector<std::pair<uint64_t, uint64_t>> objects(values.begin(), values.end());
  std::stable_sort(objects.begin(), objects.end(), [&](const auto & a, const auto & b) {
    return options.sortBySize && a.second > b.second;
  });
  Result result{ {}, {}, objects.size() };
  for (const auto & [label, size] : objects)
  {
    if (size >= options.minimumSize)
    {
      result.sizes.push_back(size);
    }
    values[label] = size >= options.minimumSize ? result.sizes.size() : 0;
  }
  for (const uint64_t label : labels)
  {
    result.labels.push_back(values[label]);
  }
  return result;
}

/** Runs of random length, of `objects` labels that lie `step` apart below `largest`, and of 0. */
Wide
Runs(size_t count, uint64_t objects, uint64_t step, uint64_t largest)
{
  std::mt19937 random(objects);
  Wide         labels;
  while (labels.size() < count)
  {
    const size_t length = random() % 16 == 0 ? 1 + random() % 40 : 1;
    labels.insert(labels.end(), length, random() % 4 == 0 ? 0 : largest - random() % objects * step);
  }
  return labels;
}

CUDASEG_BACKEND_SUITE(RelabelObjects);

TYPED_TEST(RelabelObjects, LiteralRow)
{
  const Wide row{ 9, 9, 0, 4, 7, 7, 7, 5, 0, 5 };
  const auto relabel = [&](const RelabelOptions & options) {
    return Relabel<uint16_t, uint16_t>(On(TypeParam::value), row, options);
  };
  EXPECT_TRUE(relabel({}) == (Result{ { 3, 3, 0, 4, 1, 1, 1, 2, 0, 2 }, { 3, 2, 2, 1 }, 4 }));
  EXPECT_TRUE(relabel({ 2, false }) == (Result{ { 3, 3, 0, 0, 2, 2, 2, 1, 0, 1 }, { 2, 3, 2 }, 4 }));
  EXPECT_TRUE(relabel({ 4 }) == (Result{ Wide(10), {}, 4 }));
  for (const size_t count : { 0, 1, 20 })
  {
    EXPECT_TRUE((Relabel<uint16_t, uint16_t>(On(TypeParam::value), Wide(count)) == Result{ Wide(count), {}, 0 }));
  }
}

TYPED_TEST(RelabelObjects, DenseSparseAndHugeLabelsEqualTheReference)
{
  const auto where = On(TypeParam::value);
  for (const RelabelOptions & options : { RelabelOptions{}, RelabelOptions{ 6, true }, RelabelOptions{ 3, false } })
  {
    const Wide dense = Runs(20000, 3000, 1, 3000);
    EXPECT_TRUE((Relabel<uint16_t, uint64_t>(where, dense, options) == Reference(dense, options)));
    const Wide few = Runs(500, 7, 9000, 65535);
    EXPECT_TRUE((Relabel<uint16_t, uint16_t>(where, few, options) == Reference(few, options)));
    const Wide sparse = Runs(20000, 3000, 1 << 20, ~0U);
    EXPECT_TRUE((Relabel<uint32_t, uint32_t>(where, sparse, options) == Reference(sparse, options)));
    const Wide huge = Runs(20000, 3000, uint64_t{ 1 } << 50, ~uint64_t{});
    EXPECT_TRUE((Relabel<uint64_t, uint16_t>(where, huge, options) == Reference(huge, options)));
  }
}

TEST(CpuRelabelObjects, LabelsAreTheSameEverywhere)
{
  const Wide   sparse = Runs(600000, 20000, 77777, ~0U); // Several tasks in every sweep.
  const Wide   dense = Runs(5000, 300, 1, 300);
  const Result expectedSparse = Reference(sparse, {});
  const Result expectedDense = Reference(dense, {});
  ForEachCpuSetUp([&](const ContextOptions & where) {
    EXPECT_TRUE((Relabel<uint32_t, uint32_t>(where, sparse) == expectedSparse));
    EXPECT_TRUE((Relabel<uint16_t, uint64_t>(where, dense) == expectedDense));
    EXPECT_TRUE((Relabel<uint64_t, uint16_t>(where, dense) == expectedDense));
  });
}

TYPED_TEST(RelabelObjects, OnlyTheObjectsThatAreKeptMustFit)
{
  Wide labels(65537, 65536);
  std::iota(labels.begin(), labels.end() - 1, 1);
  const auto where = On(TypeParam::value);
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "65536 objects", [&] { Relabel<uint64_t, uint16_t>(where, labels); }));
  EXPECT_EQ((Relabel<uint64_t, uint16_t>(where, labels, { 2 }).sizes), Wide{ 2 });
}
} // namespace
} // namespace cudaseg::test
