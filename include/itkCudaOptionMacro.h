// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaOptionMacro_h
#define itkCudaOptionMacro_h

#include "itkMacro.h"

/** The setter and getter of a field of a filter's m_Segmenter. */
#define itkCudaOptionMacro(name, type, field)                                                                          \
  void Set##name(type value)                                                                                           \
  {                                                                                                                    \
    if (m_Segmenter.field != value)                                                                                    \
    {                                                                                                                  \
      m_Segmenter.field = value;                                                                                       \
      this->Modified();                                                                                                \
    }                                                                                                                  \
  }                                                                                                                    \
  type Get##name() const                                                                                               \
  {                                                                                                                    \
    return m_Segmenter.field;                                                                                          \
  }                                                                                                                    \
  ITK_MACROEND_NOOP_STATEMENT

#endif
