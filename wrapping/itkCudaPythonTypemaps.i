// SPDX-License-Identifier: Apache-2.0
// How the engine's types look in Python. Every submodule includes this.

%fragment("CudaPython", "header") %{
#include "itkCudaPythonConversions.h"
%}

// An enumeration is one of some strings. They are the command line's, where it has them.
%define CUDASEG_ENUM(Type, ...)
%typemap(in, fragment="CudaPython") Type {
  using E = Type;
  if (!itk::CudaPython::Succeeds([&] { $1 = itk::CudaPython::ParseName<E>($input, { __VA_ARGS__ }); })) SWIG_fail;
}
%typemap(out, fragment="CudaPython") Type {
  using E = Type;
  $result = itk::CudaPython::Result([&] { return itk::CudaPython::NameOf<E>($1, { __VA_ARGS__ }); });
}
%enddef

CUDASEG_ENUM(cudaseg::Backend, { "auto", E::Auto }, { "cpu", E::Cpu }, { "cuda", E::Cuda })
CUDASEG_ENUM(cudaseg::Residency, { "host", E::Host }, { "device", E::Device }, { "both", E::Both })
CUDASEG_ENUM(cudaseg::Rank, { "volume", E::Volume }, { "depth", E::Depth })
CUDASEG_ENUM(cudaseg::Descent, { "pointer-jumping", E::PointerJumping }, { "path-following", E::PathFollowing })
CUDASEG_ENUM(cudaseg::ShapeFeatures, { "perimeter", E::Perimeter }, { "moments", E::Moments })
CUDASEG_ENUM(cudaseg::MergeRule, { "mutual", E::MutualBestFit }, { "best-fit", E::BestFit })
CUDASEG_ENUM(cudaseg::Stain, { "he", E::HE }, { "hdab", E::HDab }, { "fluorescence", E::Fluorescence })
CUDASEG_ENUM(cudaseg::NucleusEnergy, { "combined", E::Combined }, { "border", E::Border })
CUDASEG_ENUM(cudaseg::RayOutput, { "sparse", E::Sparse }, { "complete", E::Complete }, { "merged", E::Merged })
CUDASEG_ENUM(cudaseg::RayInput, { "auto", E::Auto }, { "bands", E::Bands }, { "colour", E::Colour },
             { "color", E::Colour }, { "depth", E::Depth }, { "edges", E::Edges }, { "points", E::Points })
CUDASEG_ENUM(itk::ConvolutionImageFilterBaseEnums::ConvolutionImageFilterOutputRegion,
             { "same", E::SAME }, { "valid", E::VALID })

// Types that have a FromPython.
%define CUDASEG_PARAMETER(Type...)
%typemap(in, fragment="CudaPython") Type {
  Type value;
  if (!itk::CudaPython::Succeeds([&] { itk::CudaPython::FromPython($input, value); })) SWIG_fail;
  $1 = value;
}
%typemap(in, fragment="CudaPython") const Type & ($*1_ltype value) {
  if (!itk::CudaPython::Succeeds([&] { itk::CudaPython::FromPython($input, value); })) SWIG_fail;
  $1 = &value;
}
%enddef

CUDASEG_PARAMETER(std::optional< double >)
CUDASEG_PARAMETER(std::optional< unsigned long >)
CUDASEG_PARAMETER(std::array< double, 2 >)
CUDASEG_PARAMETER(cudaseg::Camera)

// SWIG's own conversion refuses NumPy's integers and float32.
CUDASEG_PARAMETER(std::vector< double >)
%typemap(freearg) const std::vector< double > & "";

// Types that have a ToPython.
%define CUDASEG_RESULT(Type)
%typemap(out, fragment="CudaPython") Type {
  const Type value = $1;
  $result = itk::CudaPython::Result([&] { return itk::CudaPython::ToPython(value); });
}
%typemap(out, fragment="CudaPython") const Type & {
  $result = itk::CudaPython::Result([&] { return itk::CudaPython::ToPython(*$1); });
}
%enddef

CUDASEG_RESULT(std::optional< double >)
CUDASEG_RESULT(std::optional< unsigned long >)
CUDASEG_RESULT(cudaseg::Camera)
CUDASEG_RESULT(cudaseg::Counters)
CUDASEG_RESULT(cudaseg::CudaStatus)
CUDASEG_RESULT(cudaseg::PoolUsage)
CUDASEG_RESULT(cudaseg::RayThresholds)
CUDASEG_RESULT(cudaseg::SizeSpread)
CUDASEG_RESULT(cudaseg::Table)

// In Python these two are other names for GetTable.
%feature("shadow") GetSegments %{
def GetSegments(self, scale=0):
    return self.GetTable(scale)
%}
%feature("shadow") GetRegions %{
def GetRegions(self):
    return self.GetTable()
%}

// All the nuclei at once, in place of one at a time.
%define CUDASEG_NUCLEUS_SET
%fragment("CudaPython");
%ignore itkCudaNucleusSet::SetNuclei;
%ignore itkCudaNucleusSet::GetNuclei;
%ignore itkCudaNucleusSet::GetNucleus;
%extend itkCudaNucleusSet {
  cudaseg::Table GetTable() const {
    return cudaseg::NucleusTable($self->GetNuclei());
  }
  %pythoncode %{
def GetOutlines(self):
    import numpy
    return numpy.array(list(self.GetTable()["outline"])).reshape(-1, 32, 2)
  %}
  cudaseg::SizeSpread GetSizeSpread() const {
    return $self->GetNuclei().Spread();
  }
}
%enddef

// Their types are not wrapped. CudaSegmentationRuntime stands in for the first.
%ignore GetResidentOutput;
%ignore GetOptions;
%ignore SetAnnotations;
%ignore GetAnnotationTable;
