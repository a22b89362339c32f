// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/nuclei.h"
#include "cudaseg/polygons/polygon.h"
#include "cudaseg/segmenter/image_source.h"
#include "cudaseg/segmenter/table.h"

namespace cudaseg
{
/** A region that someone has drawn on an image. Positions are in pixels from the image's corner, as in QuPath. */
struct Annotation
{
  std::string name;
  std::string classification;
  /** The outlines of its parts and of their holes, in any order and direction. An empty ring ends a part, and is needed
   * if parts overlap. A pixel belongs to the annotation if its centre is inside an odd number of any part's rings. */
  std::vector<Ring> rings;
};

/** Whether an object of this type in QuPath's GeoJSON is a region. Detections, cells and tiles are not. */
bool
IsRegionType(std::string objectType);

namespace polygons
{
class PolygonRows;
}

/** Annotations on a 2D image. They serve as its mask, and the nuclei are then counted in each. Copies share them.
 *
 *     const Annotations regions(list, image.shape);
 *     segmenter.SetInputs(image, { { "mask", regions.Mask() } });
 *     segmenter.Run();
 *     const Table counts = regions.Count(segmenter.GetNuclei());
 */
class Annotations
{
public:
  /** `name` is what messages call them. Throws if the image is a volume, or if none covers a pixel of it. */
  Annotations(std::vector<Annotation> list, const Shape & image, std::string name = "the annotations");

  const std::vector<Annotation> &
  List() const
  {
    return *m_List;
  }

  /** An image that is 1 in any annotation. Each box is drawn when it is read, so the whole is never held. Unlike
   * another mask, it hides nothing from the search for nuclei, which keeps those that are centred in it. */
  ImageSource
  Mask() const;

  /** A row for each annotation, in order, with its area on the image and the nuclei whose centres lie in its pixels.
   * If the nuclei's table has the column `positive`, the row also has the number and the fraction that are. */
  Table
  Count(const Nuclei & nuclei) const;

private:
  std::shared_ptr<const std::vector<Annotation>>            m_List;
  std::shared_ptr<const std::vector<polygons::PolygonRows>> m_Polygons;
  Shape                                                     m_Shape;
  std::string                                               m_Name;
};

/** The share of all nuclei that are positive, if their table has that column. It is NaN if there are no nuclei. */
std::optional<double>
PositiveFraction(const Nuclei & nuclei);
} // namespace cudaseg
