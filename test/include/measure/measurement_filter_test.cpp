// SPDX-License-Identifier: Apache-2.0
// The columns themselves are compared with ITK's filters in test/python/test_measure.py, through SimpleITK.

#include "itkCudaLabelMeasurementImageFilter.h"

#include "cudaseg/runtime/counters.h"
#include "itkCudaCastImageFilter.h"
#include "itkVectorImage.h"
#include "support/backends.h"

namespace cudaseg::test
{
namespace
{
using Labels = itk::Image<int32_t, 3>;
using Shorts = itk::Image<int16_t, 3>;
using Vectors = itk::VectorImage<float, 3>;
using Filter = itk::CudaLabelMeasurementImageFilter<Labels>;
using Values = std::vector<double>;

/** 16 x 8 x 6 voxels of 2 x 1 x 3 mm, whose first index is not 0. */
template <typename TImage>
typename TImage::Pointer
MakeImage(unsigned components = 1)
{
  const auto image = TImage::New();
  image->SetRegions(itk::ImageRegion<3>({ { 5, 0, -1 } }, { { 16, 8, 6 } }));
  image->SetSpacing(std::array{ 2.0, 1.0, 3.0 }.data());
  image->SetNumberOfComponentsPerPixel(components);
  image->Allocate();
  return image;
}

/** Label 4 fills the first two slices, and label 9 the other four. */
Shorts::Pointer
TwoLayers()
{
  const auto image = MakeImage<Shorts>();
  std::fill_n(std::fill_n(image->GetBufferPointer(), 2 * 128, 4), 4 * 128, 9);
  return image;
}

CUDASEG_BACKEND_SUITE(MeasurementFilter);

TYPED_TEST(MeasurementFilter, MeasuresAPipelineWholeOrInSlabs)
{
  const auto vectors = MakeImage<Vectors>(2);
  for (int i = 0; i < 6 * 128; ++i)
  {
    vectors->GetBufferPointer()[2 * i] = static_cast<float>(i >> 7); // The slice.
    vectors->GetBufferPointer()[2 * i + 1] = i % 2 == 0 ? -1 : 3;
  }
  const auto layers = TwoLayers();
  const auto cast = itk::CudaCastImageFilter<Shorts, Labels>::New();
  cast->SetInput(layers);
  cast->SetBackend(TypeParam::value);
  const auto filter = Filter::New();
  filter->SetInput(cast->GetOutput());
  filter->AddImage(vectors.GetPointer());
  filter->AddImage(layers.GetPointer());
  filter->AddNormalisedDifference(3, 2);
  filter->SetNoDataValue(-1);
  filter->FindContactsOn();
  filter->SetBackend(TypeParam::value);

  filter->SetMemoryBudget(1);
  uint64_t least = 0;
  try
  {
    filter->Update();
  }
  catch (const itk::CudaSegmentationError & error)
  {
    const std::string message = error.GetDescription();
    least = std::stoull(message.substr(message.find("a memory of ") + std::strlen("a memory of "))) << 10;
    ASSERT_NE(message.find("KiB"), std::string::npos) << message;
  }
  ASSERT_GT(least, 0U);
  for (const uint64_t budget : { least, uint64_t{} })
  {
    filter->SetMemoryBudget(budget);
    filter->Update();
    EXPECT_EQ(cast->GetOutput()->GetBufferedRegion() == layers->GetBufferedRegion(), budget == 0);
    EXPECT_EQ(filter->GetLastBackend(), TypeParam::value);
    EXPECT_EQ(filter->GetNumberOfLabels(), 2U);
    const Table & table = filter->GetTable();
    EXPECT_EQ(table.Values("volume"), Values({ 256 * 6, 512 * 6 }));
    EXPECT_EQ(table.Values("centroid_x"), Values({ 25, 25 }));
    EXPECT_EQ(table.Values("centroid_z"), Values({ -1.5, 7.5 }));
    EXPECT_EQ(table.Values("mean_1"), Values({ 0.5, 3.5 }));
    EXPECT_EQ(table.Values("mean_2"), Values({ 3, 3 }));
    EXPECT_EQ(table.Values("max_3"), Values({ 4, 9 }));
    EXPECT_EQ(table.Values("normalised_difference_3_2"), Values({ 1.0 / 7, 0.5 }));
    EXPECT_EQ(filter->GetContacts().Values("area"), Values({ 128 * 2 }));
    EXPECT_EQ(filter->GetContacts().Values("pass_1"), Values({ 2 }));
  }
}

TYPED_TEST(MeasurementFilter, LeavesResidentLabelsWhereTheyAreAndIsNeverStale)
{
  const auto layers = TwoLayers();
  const auto cast = itk::CudaCastImageFilter<Shorts, Labels>::New();
  cast->SetInput(layers);
  cast->SetBackend(TypeParam::value);
  const auto filter = Filter::New();
  filter->SetInput(cast->GetOutput());
  filter->SetBackend(TypeParam::value);
  const Counters before = GetCounters();
  filter->Update();
  EXPECT_EQ(GetCounters().downloads, before.downloads);
  const Table first = filter->GetTable();
  layers->FillBuffer(5);
  layers->Modified();
  filter->Update();
  EXPECT_EQ(first.Values("label"), Values({ 4, 9 }));
  EXPECT_EQ(filter->GetTable().Values("label"), Values({ 5 }));
}

TEST(CpuMeasurementFilter, RefusesAnImageOnAnotherGrid)
{
  const auto labels = MakeImage<Labels>();
  labels->FillBuffer(1);
  const auto image = TwoLayers();
  image->SetOrigin(std::array{ 0.0, 0.0, 1.0 }.data());
  const auto filter = Filter::New();
  EXPECT_THROW(filter->GetTable(), itk::CudaSegmentationError);
  EXPECT_THROW(filter->Update(), itk::ExceptionObject);
  filter->SetInput(labels);
  filter->AddImage(image.GetPointer());
  EXPECT_THROW(filter->Update(), itk::CudaSegmentationError);
  filter->ClearImages();
  filter->Update();
  EXPECT_FALSE(filter->GetTable().Has("mean_1"));
  EXPECT_THROW(filter->GetContacts(), itk::CudaSegmentationError);
}
} // namespace
} // namespace cudaseg::test
