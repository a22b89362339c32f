// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaCompatibility_h
#define itkCudaCompatibility_h

// This header defines the macros that ITK 5.4 has and ITK 5.2 lacks.
#include "itkMacro.h"

#ifndef itkOverrideGetNameOfClassMacro
#  define itkOverrideGetNameOfClassMacro(thisClass) itkTypeMacro(thisClass, Superclass)
#endif

#endif
