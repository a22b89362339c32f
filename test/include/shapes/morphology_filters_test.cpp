// SPDX-License-Identifier: Apache-2.0
#include "itkBinaryBallStructuringElement.h"
#include "itkBinaryDilateImageFilter.h"
#include "itkBinaryErodeImageFilter.h"
#include "itkCudaBinaryDilateImageFilter.h"
#include "itkCudaBinaryErodeImageFilter.h"
#include "itkCudaGrayscaleDilateImageFilter.h"
#include "itkCudaGrayscaleErodeImageFilter.h"
#include "itkFlatStructuringElement.h"
#include "itkGrayscaleDilateImageFilter.h"
#include "itkGrayscaleErodeImageFilter.h"
#include "peers.h"
#include "support/elements.h"

#include <sstream>

namespace cudaseg::test
{
namespace
{
using Flat = itk::FlatStructuringElement<3>;

template <typename TKernel>
TKernel
KernelOf(const StructuringElement & element)
{
  const int64_t              sides[3] = { element.size.nx, element.size.ny, element.size.nz };
  typename TKernel::SizeType radius;
  std::transform(sides, sides + radius.size(), radius.begin(), [](int64_t side) { return side / 2; });
  TKernel kernel;
  kernel.SetRadius(radius);
  std::copy(element.cells.begin(), element.cells.end(), kernel.Begin());
  return kernel;
}

std::vector<StructuringElement>
ElementsFor(const Shape & shape)
{
  const int64_t depth = shape.nz > 1 ? 3 : 1;
  return { Ball({ 7, 5, depth }), Speckle({ 5, 3, depth }, 30), CornerBox({ 7, 7, depth }, { 2, 3, 1 }) };
}

/** Gives both filters the same settings, and each element in turn. */
template <template <typename...> class TOurs, template <typename...> class TPeer, typename TImage, typename TSet>
void
ExpectEqual(Backend backend, const std::vector<double> & pixels, const Shape & shape, const TSet & set)
{
  using Kernel = itk::FlatStructuringElement<TImage::ImageDimension>;
  const auto ours = MakeFilter<TOurs<TImage, TImage, Kernel>>(backend, ImageOf<TImage>(pixels, shape));
  const auto peer = TPeer<Doubles, Doubles, Flat>::New();
  peer->SetInput(ImageOf<Doubles>(pixels, shape));
  set(*ours);
  set(*peer);
  for (const StructuringElement & element : ElementsFor(shape))
  {
    ours->SetKernel(KernelOf<Kernel>(element));
    peer->SetKernel(KernelOf<Flat>(element));
    EXPECT_TRUE(SameBytes(UpdatedAsDoubles(ours), Updated(peer))) << peer->GetNameOfClass();
  }
}

CUDASEG_BACKEND_SUITE(MorphologyFilters);

TYPED_TEST(MorphologyFilters, GreyEqualsItk)
{
  ForEachImageType([](auto * type, const Shape & shape) {
    using Image = Pointee<decltype(type)>;
    const auto pixels = Noise<double>(shape, 256, 1, std::is_signed_v<typename Image::PixelType> ? -200 : 0);
    const auto set = [](auto & filter) { filter.SetBoundary(30); };
    ExpectEqual<itk::CudaGrayscaleErodeImageFilter, itk::GrayscaleErodeImageFilter, Image>(
      TypeParam::value, pixels, shape, set);
    ExpectEqual<itk::CudaGrayscaleDilateImageFilter, itk::GrayscaleDilateImageFilter, Image>(
      TypeParam::value, pixels, shape, set);
  });
}

TYPED_TEST(MorphologyFilters, BinaryEqualsItk)
{
  ForEachImageType([](auto * type, const Shape & shape) {
    using Image = Pointee<decltype(type)>;
    const auto sparse = Noise<double>(shape, 40, 2);
    auto       dense = sparse;
    std::replace_if(dense.begin(), dense.end(), [](double value) { return value > 1; }, 7);
    for (const bool toForeground : { false, true })
    {
      const auto set = [&](auto & filter) {
        filter.SetForegroundValue(7);
        filter.SetBackgroundValue(99);
        filter.SetBoundaryToForeground(toForeground);
      };
      ExpectEqual<itk::CudaBinaryErodeImageFilter, itk::BinaryErodeImageFilter, Image>(
        TypeParam::value, dense, shape, set);
      ExpectEqual<itk::CudaBinaryDilateImageFilter, itk::BinaryDilateImageFilter, Image>(
        TypeParam::value, sparse, shape, set);
    }
  });
}

/** With every default, then with a large box and with ITK's own elements; streamed. */
template <template <typename...> class TOurs, template <typename...> class TPeer>
void
ExpectEqualDefaults(Backend backend, const std::vector<double> & pixels, const Shape & shape)
{
  const auto image = MakeImage<3>(pixels, shape);
  const auto ours = MakeFilter<TOurs<Doubles, Doubles, Flat>>(backend, image);
  const auto peer = TPeer<Doubles, Doubles, Flat>::New();
  SCOPED_TRACE(peer->GetNameOfClass());
  peer->SetInput(image);
  EXPECT_TRUE(SameBytes(Streamed(ours->GetOutput()), Updated(peer)));
  ours->SetRadius({ { 12, 0, 1 } });
  peer->SetRadius({ { 12, 0, 1 } });
  EXPECT_TRUE(SameBytes(Streamed(ours->GetOutput()), Updated(peer)));
  for (const Flat & kernel : { Flat::Cross({ { 1, 2, 3 } }), Flat::Annulus({ { 2, 2, 2 } }) })
  {
    ours->SetKernel(kernel);
    peer->SetKernel(kernel);
    EXPECT_TRUE(SameBytes(Streamed(ours->GetOutput()), Updated(peer)));
  }
}

TYPED_TEST(MorphologyFilters, DefaultsAndStreamedPiecesEqualItk)
{
  const Shape  shape{ 27, 6, 15 };
  const double high = std::numeric_limits<double>::max();
  const auto   noise = Noise<double>(shape, 100, 3, -50);
  auto         sparse = noise;
  auto         dense = noise;
  std::replace(sparse.begin(), sparse.end(), 0.0, high);
  std::replace_if(dense.begin(), dense.end(), [](double value) { return value != 0; }, high);
  const Backend backend = TypeParam::value;
  ExpectEqualDefaults<itk::CudaGrayscaleErodeImageFilter, itk::GrayscaleErodeImageFilter>(backend, noise, shape);
  ExpectEqualDefaults<itk::CudaGrayscaleDilateImageFilter, itk::GrayscaleDilateImageFilter>(backend, noise, shape);
  ExpectEqualDefaults<itk::CudaBinaryErodeImageFilter, itk::BinaryErodeImageFilter>(backend, dense, shape);
  ExpectEqualDefaults<itk::CudaBinaryDilateImageFilter, itk::BinaryDilateImageFilter>(backend, sparse, shape);
}

TYPED_TEST(MorphologyFilters, BinaryBallIsStampedOnAPoint)
{
  using Bytes = itk::Image<uint8_t, 2>;
  using Kernel = itk::BinaryBallStructuringElement<uint8_t, 2>;
  Kernel ball;
  ball.SetRadius(3);
  ball.CreateStructuringElement();
  std::vector<uint8_t> point(49);
  point[24] = 1;
  const auto filter =
    MakeFilter<itk::CudaBinaryDilateImageFilter<Bytes, Bytes, Kernel>>(TypeParam::value, MakeImage<2>(point, { 7, 7 }));
  filter->SetKernel(ball);
  filter->SetDilateValue(1);
  EXPECT_EQ(Updated(filter), std::vector<uint8_t>(ball.Begin(), ball.End()));
  std::ostringstream text;
  filter->Print(text);
  EXPECT_NE(text.str().find("ForegroundValue: 1\n"), std::string::npos);
}
} // namespace
} // namespace cudaseg::test
