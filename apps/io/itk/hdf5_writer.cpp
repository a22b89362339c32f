// SPDX-License-Identifier: Apache-2.0
#include "io/itk/hdf5_writer.h"

#include "common/error.h"
#include "io/itk/itk_image_io.h"
#include "io/itk/itk_reader.h"
#include "io/library_guard.h"

#include "itk_zlib.h"

namespace cudaseg::app
{
namespace
{

class Hdf5Writer : public ImageWriter
{
public:
  Hdf5Writer(Image header, OutputFile file)
    : m_Header(std::move(header))
    , m_File(std::move(file))
    , m_IO(MakeImageIO(Format::Hdf5))
  {
    const Geometry & geometry = m_Header.geometry;
    m_IO->SetFileName(m_File.staged.string());
    m_IO->SetNumberOfDimensions(geometry.dimension);
    for (unsigned axis = 0; axis < geometry.dimension; ++axis)
    {
      const Vector3 & direction = geometry.axes[axis];
      m_IO->SetDimensions(axis, geometry.size[axis]);
      m_IO->SetSpacing(axis, geometry.spacing[axis]);
      m_IO->SetOrigin(axis, geometry.origin[axis]);
      m_IO->SetDirection(axis, std::vector<double>(direction.begin(), direction.begin() + geometry.dimension));
    }
    VisitType(m_Header.type, [&](auto zero) { m_IO->SetPixelTypeInfo(&zero); });
    m_IO->SetCompressionLevel(1);
  }

  ~Hdf5Writer() override
  {
    const LibraryGuard guard(m_File);
    m_IO = nullptr;
  }

  void
  Append(const Image & slab) override
  {
    Encoding([&] {
      SelectLayers(*m_IO, m_Header.geometry, m_Layers, slab.Depth());
      m_IO->Write(slab.samples.get());
    });
    m_Checksum = crc32_z(m_Checksum, slab.Data<Bytef>(), slab.ByteCount());
    m_Layers += slab.Depth();
    m_Deepest = std::max(m_Deepest, slab.Depth());
  }

  void
  Close() override
  {
    Encoding([&] {
      m_IO = nullptr;
      Notes             ignored;
      const ImageReader reader = OpenWithItk(m_File.staged, Format::Hdf5, {}, ignored);
      uLong             checksum = 0;
      for (std::size_t first = 0; first < m_Layers; first += m_Deepest)
      {
        const Image slab = reader.read(first, std::min(m_Deepest, m_Layers - first));
        checksum = crc32_z(checksum, slab.Data<Bytef>(), slab.ByteCount());
      }
      if (checksum != m_Checksum)
      {
        throw WriteFailure(m_File.name, "the file does not read back as it was written");
      }
    });
  }

private:
  void
  Encoding(const std::function<void()> & call) const
  {
    const LibraryGuard guard(m_File);
    try
    {
      call();
    }
    catch (const itk::ExceptionObject & exception)
    {
      throw WriteFailure(m_File.name, Cause(exception));
    }
    catch (const InputError &)
    {
      throw WriteFailure(m_File.name, "the file came out incomplete");
    }
  }

  Image                     m_Header;
  OutputFile                m_File;
  itk::ImageIOBase::Pointer m_IO;
  std::size_t               m_Layers = 0;
  std::size_t               m_Deepest = 0;
  uLong                     m_Checksum = 0;
};

} // namespace

std::unique_ptr<ImageWriter>
CreateHdf5(const Image & header, const OutputFile & file)
{
  return std::make_unique<Hdf5Writer>(header, file);
}

} // namespace cudaseg::app
