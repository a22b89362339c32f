// SPDX-License-Identifier: Apache-2.0
#include "io/pictures/picture_reader.h"

#include "common/error.h"
#include "io/bytes/file_bytes.h"
#include "io/itk/itk_reader.h"

#include <algorithm>
#include <csetjmp>
#include <cstdio>

// It needs <cstdio> first.
#include "itk_jpeg.h"

namespace cudaseg::app
{
namespace
{

/** libjpeg's state for one file. */
class Decoder
{
public:
  explicit Decoder(const fs::path & path)
    : m_Path(path)
    , m_Bytes(ReadBytes(path, 0, fs::file_size(path)))
  {
    m_Jpeg.client_data = this;
    m_Jpeg.err = jpeg_std_error(&m_Errors);
    m_Errors.error_exit = Stop;
    m_Errors.emit_message = [](j_common_ptr jpeg, int level) {
      if (level < 0 && static_cast<Decoder *>(jpeg->client_data)->WarnsOfWrongPixels())
      {
        Stop(jpeg);
      }
    };
    Run([this](j_decompress_ptr jpeg) {
      jpeg_create_decompress(jpeg);
      jpeg_mem_src(jpeg, reinterpret_cast<unsigned char *>(m_Bytes.data()), m_Bytes.size());
    });
  }
  ~Decoder() { jpeg_destroy_decompress(&m_Jpeg); }
  Decoder(const Decoder &) = delete;
  Decoder &
  operator=(const Decoder &) = delete;

  /** libjpeg reports errors by longjmp, so `calls` must own nothing that has a destructor. */
  template <typename TCalls>
  void
  Run(const TCalls & calls)
  {
    if (setjmp(m_Return) != 0)
    {
      std::array<char, JMSG_LENGTH_MAX> message{};
      m_Errors.format_message(reinterpret_cast<j_common_ptr>(&m_Jpeg), message.data());
      throw DamagedFile(m_Path,
                        "it is truncated, corrupt or in an unsupported encoding (" + std::string(message.data()) + ")");
    }
    calls(&m_Jpeg);
  }

private:
  [[noreturn]] static void
  Stop(j_common_ptr jpeg)
  {
    std::longjmp(static_cast<Decoder *>(jpeg->client_data)->m_Return, 1);
  }

  bool
  WarnsOfWrongPixels() const
  {
    const int code = m_Errors.msg_code;
    if (code != JWRN_EXTRANEOUS_DATA)
    {
      return code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC;
    }
    // Bytes that are left over after the pixels show that the decoder lost its place, unless they are the zeros with
    // which some cameras pad a picture. They end where libjpeg has stopped reading.
    const std::string_view read(m_Bytes.data(), m_Bytes.size() - m_Jpeg.src->bytes_in_buffer);
    const auto             count = std::min<std::size_t>(m_Errors.msg_parm.i[0], read.size());
    return m_Jpeg.input_scan_number > 0 && read.find_first_not_of('\0', read.size() - count) != std::string_view::npos;
  }

  fs::path               m_Path;
  std::string            m_Bytes;
  jpeg_error_mgr         m_Errors{};
  jpeg_decompress_struct m_Jpeg{};
  std::jmp_buf           m_Return{};
};

/** Decodes the whole of a JPEG that `header` describes, as grey or as red, green and blue. It refuses a file in which
 * libjpeg finds damage. ITK's decoder would hide that, and return wrong pixels. */
Image
DecodeJpeg(const fs::path & path, const Image & header)
{
  const std::size_t         width = header.geometry.size[0];
  const std::size_t         height = header.geometry.size[1];
  Image                     image = header.MakeSlab(height);
  std::vector<std::uint8_t> inks(4 * width);
  Decoder(path).Run([&](j_decompress_ptr jpeg) {
    jpeg_read_header(jpeg, TRUE);
    const bool isCmyk = jpeg->out_color_space == JCS_CMYK;
    if (jpeg->image_width != width || jpeg->image_height != height ||
        (isCmyk ? 3 : jpeg->num_components) != static_cast<int>(header.bands))
    {
      throw DamagedFile(path, "it has changed while it was read");
    }
    jpeg_start_decompress(jpeg);
    for (std::size_t y = 0; y < height; ++y)
    {
      std::uint8_t * const row = image.Data<std::uint8_t>() + y * width * header.bands;
      JSAMPROW             target = isCmyk ? inks.data() : row;
      jpeg_read_scanlines(jpeg, &target, 1);
      for (std::size_t i = 0; isCmyk && i < 3 * width; ++i)
      {
        row[i] = static_cast<std::uint8_t>(inks[i / 3 * 4 + i % 3] * inks[i / 3 * 4 + 3] / 255); // 255 is no ink.
      }
    }
    jpeg_finish_decompress(jpeg);
  });
  return image;
}

} // namespace

ImageReader
OpenJpeg(const fs::path & path, const ReadOptions & options, Notes & notes)
{
  ImageReader reader = OpenWithItk(path, Format::Jpeg, options.scratch, notes);
  if (Geometry & geometry = reader.header.geometry; IsScreenResolution(geometry.spacing))
  {
    geometry.spacing = Geometry{}.spacing;
  }
  reader.header.bands = std::min(reader.header.bands, 3U); // ITK 5.2 counts the four inks of CMYK.
  reader.header.hasAlpha = false;
  reader.read = [path, header = reader.header](std::size_t, std::size_t) { return DecodeJpeg(path, header); };
  return reader;
}

} // namespace cudaseg::app
