// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/filters/pointwise/pointwise.h"
#include "filters/pointwise/rules.h"
#include "cudaseg/runtime/executor.h"

#include <variant>

/** Which rule, on which types, serves each request. Types that a rule cannot tell apart share its code. */
namespace cudaseg::pointwise
{
struct AbsRequest
{};

struct CastRequest
{};

struct Problem
{
  std::variant<Arithmetic, AbsRequest, CastRequest, LinearMap, Thresholds, MaskValues> request;

  AnyOperand a;
  AnyOperand b; ///< `a` again, for an operation on one input.
  Pixels     output;
  int64_t    count;
};

void
Run(Cpu cpu, const Problem & problem);
void
Run(Gpu gpu, const Problem & problem);

using Widths = TypeList<uint8_t, uint16_t, uint32_t, uint64_t>;
using SignlessPixels = TypeList<uint8_t, uint16_t, uint32_t, float, double>;
using SignlessPixelsAndLabels = TypeList<uint8_t, uint16_t, uint32_t, uint64_t, float, double>;

/** The unsigned integer of the same width. */
inline ElementType
WidthOf(ElementType type)
{
  return { type.bytes, /* isSigned */ false, /* isFloat */ false };
}

inline ElementType
Signless(ElementType type)
{
  return type.isFloat ? type : WidthOf(type);
}

/** Calls `function` with a value of `type`, which must be on the list. */
template <typename TList, typename TFunction>
void
WithType(TList list, ElementType type, const TFunction & function)
{
  ConstPixels(nullptr, type).Visit(list, [&](const auto * typed) { function(Pointee<decltype(typed)>{}); });
}

/** Calls `TTransform::Run(executor, name, count, rule, output, operands...)` for the problem's rule and types. */
template <typename TTransform, typename TExecutor>
class Selector
{
public:
  static void
  Run(TExecutor executor, const Problem & problem)
  {
    std::visit(Selector(executor, problem), problem.request);
  }

  void
  operator()(Arithmetic operation) const
  {
    const auto run = [&](const char * name, auto rule, auto list, ElementType type) {
      WithType(list, type, [&](auto value) {
        using T = decltype(value);
        Apply<T, T, T>(name, rule);
      });
    };
    switch (operation)
    {
      case Arithmetic::Add:
        return run("add", AddRule{}, SignlessPixels{}, Signless(m_Output));
      case Arithmetic::Subtract:
        return run("subtract", SubtractRule{}, SignlessPixels{}, Signless(m_Output));
      case Arithmetic::Multiply:
        return run("multiply", MultiplyRule{}, SignlessPixels{}, Signless(m_Output));
      case Arithmetic::Divide:
        return run("divide", DivideRule{}, PixelTypes{}, m_Output);
      case Arithmetic::Maximum:
        return run("maximum", MaximumRule{}, PixelTypes{}, m_Output);
      case Arithmetic::Minimum:
        return run("minimum", MinimumRule{}, PixelTypes{}, m_Output);
    }
  }

  /** Only signed types get here, because the others are copied. */
  void
  operator()(AbsRequest) const
  {
    WithType(TypeList<int16_t, int32_t, float, double>{}, m_Input, [&](auto value) {
      Apply<decltype(value), decltype(value)>("abs", AbsRule{});
    });
  }

  /** Only types that differ in more than their sign get here, because the others are copied. */
  void
  operator()(CastRequest) const
  {
    const bool integers = !m_Input.isFloat && !m_Output.isFloat;
    const bool narrows = integers && m_Output.bytes < m_Input.bytes;
    WithPair(narrows ? WidthOf(m_Input) : m_Input, integers ? WidthOf(m_Output) : m_Output, [&](auto from, auto to) {
      using From = decltype(from);
      using To = decltype(to);
      constexpr bool real = std::is_floating_point_v<From> || std::is_floating_point_v<To>;
      constexpr bool signless = sizeof(To) > sizeof(From) || (sizeof(To) < sizeof(From) && std::is_unsigned_v<From>);
      if constexpr (!std::is_same_v<From, To> && (real || (signless && std::is_unsigned_v<To>)))
      {
        this->template Apply<To, From>("cast", CastRule<To>{});
      }
    });
  }

  void
  operator()(const LinearMap & map) const
  {
    WithPair(m_Input, m_Output, [&](auto from, auto to) {
      using To = decltype(to);
      Apply<To, decltype(from)>("rescale", RescaleRule<To>{ map.scale, map.shift, map.lowest, map.highest });
    });
  }

  void
  operator()(const Thresholds & values) const
  {
    WithTestedTypeAndWidth(m_Input, [&](auto from, auto to) {
      using To = decltype(to);
      Apply<To, decltype(from)>("threshold",
                                ThresholdRule<To>{ values.lower, values.upper, values.inside, values.outside });
    });
  }

  void
  operator()(const MaskValues & values) const
  {
    WithTestedTypeAndWidth(m_Problem.b.pixels.Type(), [&](auto mask, auto value) {
      Apply<decltype(value), decltype(value), decltype(mask)>("mask", MaskRule{ values.masking, values.outside });
    });
  }

private:
  Selector(TExecutor executor, const Problem & problem)
    : m_Executor(executor)
    , m_Problem(problem)
    , m_Input(problem.a.pixels.Type())
    , m_Output(problem.output.Type())
  {}

  template <typename TFunction>
  static void
  WithPair(ElementType first, ElementType second, const TFunction & function)
  {
    WithType(PixelTypes{}, first, [&](auto a) { WithType(PixelTypes{}, second, [&](auto b) { function(a, b); }); });
  }

  template <typename TFunction>
  void
  WithTestedTypeAndWidth(ElementType tested, const TFunction & function) const
  {
    WithType(SignlessPixelsAndLabels{}, Signless(tested), [&](auto a) {
      WithType(Widths{}, WidthOf(m_Output), [&](auto b) { function(a, b); });
    });
  }

  template <typename TOutput, typename TA, typename... TB, typename TRule>
  void
  Apply(const char * name, const TRule & rule) const
  {
    TTransform::Run(m_Executor,
                    name,
                    m_Problem.count,
                    rule,
                    static_cast<TOutput *>(m_Problem.output.Data()),
                    m_Problem.a.template As<TA>(),
                    m_Problem.b.template As<TB>()...);
  }

  TExecutor       m_Executor;
  const Problem & m_Problem;
  ElementType     m_Input;
  ElementType     m_Output;
};
} // namespace cudaseg::pointwise
