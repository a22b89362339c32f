// SPDX-License-Identifier: Apache-2.0

// It is read once for each target, by highway.h.
namespace hwy::HWY_NAMESPACE
{
template <typename TLane, size_t TCount>
struct Tag
{
  using T = TLane;
  static constexpr size_t N = TCount;
};

template <typename TLane, size_t TCount>
struct Vector
{
  using T = TLane;
  typedef TLane Raw __attribute__((vector_size(TCount * sizeof(TLane)))); // NOLINT(modernize-use-using): GCC needs it.
  Raw           raw;
};

template <size_t TBytes>
using Signed = std::conditional_t<TBytes <= 2,
                                  std::conditional_t<TBytes == 1, int8_t, int16_t>,
                                  std::conditional_t<TBytes == 4, int32_t, int64_t>>;

template <typename T, size_t TMost>
using CappedTag = Tag<T, (TMost * sizeof(T) < CUDASEG_VECTOR_BYTES ? TMost : CUDASEG_VECTOR_BYTES / sizeof(T))>;
template <typename T>
using ScalableTag = CappedTag<T, 64>;
template <typename T, typename D>
using Rebind = Tag<T, D::N>;
template <typename D>
using TFromD = typename D::T;
template <typename V>
using TFromV = typename V::T;
template <typename V>
using DFromV = Tag<TFromV<V>, sizeof(V) / sizeof(TFromV<V>)>;
template <typename D>
using RebindToSigned = Rebind<Signed<sizeof(TFromD<D>)>, D>;
template <typename D>
using RebindToUnsigned = Rebind<std::make_unsigned_t<Signed<sizeof(TFromD<D>)>>, D>;
template <typename D>
using Vec = Vector<TFromD<D>, D::N>;

/** A lane has all bits or none. */
template <typename T, size_t N>
using MaskOf = Vector<Signed<sizeof(T)>, N>;
template <typename D>
using Mask = MaskOf<TFromD<D>, D::N>;

// clang-format off
template <typename D> constexpr size_t Lanes(D) { return D::N; }
template <typename D> constexpr size_t MaxLanes(D) { return D::N; }

template <typename D> HWY_INLINE Vec<D> Zero(D) { Vec<D> a; std::memset(&a, 0, sizeof(a)); return a; }
template <typename D> HWY_INLINE Mask<D> MaskFalse(D) { return Zero(RebindToSigned<D>{}); }
template <typename D> HWY_INLINE Vec<D> Set(D d, TFromD<D> value) { return { value - Zero(d).raw }; }
template <typename D> HWY_INLINE Vec<D> Iota(D d, TFromD<D> first)
{ Vec<D> a = Zero(d); for (size_t i = 0; i < D::N; ++i) { a.raw[i] = static_cast<TFromD<D>>(i); } return { a.raw + first }; }
template <typename D> HWY_INLINE Vec<D> NaN(D d) { return Set(d, std::numeric_limits<TFromD<D>>::quiet_NaN()); }

#define CUDASEG_LANEWISE(TResult, Name, expression) \
  template <typename T, size_t N> HWY_INLINE TResult<T, N> Name(Vector<T, N> a, Vector<T, N> b) \
  { return { (typename TResult<T, N>::Raw)(expression) }; }
CUDASEG_LANEWISE(Vector, Add, a.raw + b.raw)
CUDASEG_LANEWISE(Vector, Sub, a.raw - b.raw)
CUDASEG_LANEWISE(Vector, Mul, a.raw * b.raw)
CUDASEG_LANEWISE(Vector, Div, a.raw / b.raw)
CUDASEG_LANEWISE(Vector, And, a.raw & b.raw)
CUDASEG_LANEWISE(Vector, AndNot, ~a.raw & b.raw)
CUDASEG_LANEWISE(Vector, Or, a.raw | b.raw)
CUDASEG_LANEWISE(Vector, Xor, a.raw ^ b.raw)
CUDASEG_LANEWISE(Vector, Min, a.raw < b.raw ? a.raw : b.raw)
CUDASEG_LANEWISE(Vector, Max, a.raw > b.raw ? a.raw : b.raw)
CUDASEG_LANEWISE(MaskOf, Eq, a.raw == b.raw)
CUDASEG_LANEWISE(MaskOf, Ne, a.raw != b.raw)
CUDASEG_LANEWISE(MaskOf, Lt, a.raw < b.raw)
CUDASEG_LANEWISE(MaskOf, Le, a.raw <= b.raw)
CUDASEG_LANEWISE(MaskOf, Gt, a.raw > b.raw)
#undef CUDASEG_LANEWISE

template <typename V> HWY_INLINE V Neg(V a) { return { -a.raw }; }
template <int VBits, typename V> HWY_INLINE V ShiftRight(V a) { return { a.raw >> VBits }; }
template <typename V> HWY_INLINE auto IsNaN(V a) { return Ne(a, a); }
template <typename M, typename V> HWY_INLINE V IfThenElse(M mask, V yes, V no) { return { mask.raw ? yes.raw : no.raw }; }
template <typename M, typename V> HWY_INLINE V IfThenZeroElse(M mask, V no) { return IfThenElse(mask, Zero(DFromV<V>{}), no); }
template <typename V> HWY_INLINE V BroadcastSignBit(V a) { return { a.raw >> (8 * sizeof(TFromV<V>) - 1) }; }
template <typename D> HWY_INLINE Mask<D> RebindMask(D, Mask<D> mask) { return mask; }

template <typename D, typename V> HWY_INLINE Vec<D> ConvertTo(D, V a)
{ return { __builtin_convertvector(a.raw, typename Vec<D>::Raw) }; }
template <typename D, typename V> HWY_INLINE Vec<D> PromoteTo(D d, V a) { return ConvertTo(d, a); }
template <typename D, typename V> HWY_INLINE Vec<D> TruncateTo(D d, V a) { return ConvertTo(d, a); }
template <typename D, typename V> HWY_INLINE Vec<D> DemoteInRangeTo(D d, V a) { return ConvertTo(d, a); }
template <typename D, typename V> HWY_INLINE Vec<D> BitCast(D, V a) { return { (typename Vec<D>::Raw)a.raw }; }

template <typename D> HWY_INLINE Vec<D> LoadN(D d, const TFromD<D> * from, size_t count)
{ Vec<D> a = Zero(d); std::memcpy(&a.raw, from, (count < D::N ? count : D::N) * sizeof(*from)); return a; }
template <typename D> HWY_INLINE Vec<D> LoadU(D d, const TFromD<D> * from) { return LoadN(d, from, D::N); }
template <typename D> HWY_INLINE Vec<D> Load(D d, const TFromD<D> * from) { return LoadN(d, from, D::N); }

template <typename D> HWY_INLINE void StoreN(Vec<D> a, D, TFromD<D> * to, size_t count)
{ std::memcpy(to, &a.raw, (count < D::N ? count : D::N) * sizeof(*to)); }
template <typename D> HWY_INLINE void StoreU(Vec<D> a, D d, TFromD<D> * to) { StoreN(a, d, to, D::N); }
template <typename D> HWY_INLINE void Store(Vec<D> a, D d, TFromD<D> * to) { StoreN(a, d, to, D::N); }
template <typename D> HWY_INLINE void Stream(Vec<D> a, D d, TFromD<D> * to) { StoreN(a, d, to, D::N); }

template <typename D> HWY_INLINE TFromD<D> ReduceMin(D, Vec<D> a)
{ TFromD<D> low = a.raw[0]; for (size_t i = 1; i < D::N; ++i) { low = a.raw[i] < low ? a.raw[i] : low; } return low; }
template <typename D> HWY_INLINE TFromD<D> ReduceMax(D, Vec<D> a)
{ TFromD<D> top = a.raw[0]; for (size_t i = 1; i < D::N; ++i) { top = a.raw[i] > top ? a.raw[i] : top; } return top; }

/** Integers saturate. */
template <typename D, typename V> HWY_INLINE Vec<D> DemoteTo(D d, V a)
{
  using Limits = std::numeric_limits<TFromD<D>>;
  if constexpr (Limits::is_integer) { a = Min(Max(a, Set(DFromV<V>{}, Limits::min())), Set(DFromV<V>{}, Limits::max())); }
  return ConvertTo(d, a);
}
// clang-format on

template <typename T, size_t N>
HWY_INLINE Vector<T, N>
           Sqrt(Vector<T, N> a)
           {
             T lanes[N];
             std::memcpy(lanes, &a.raw, sizeof(lanes));
             for (T & lane : lanes)
             {
               lane = std::sqrt(lane);
             }
             return LoadU(Tag<T, N>{}, lanes);
           }

template <typename D>
HWY_INLINE uint64_t
BitsFromMask(D, Mask<D> mask)
{
  const auto bytes = ConvertTo(Rebind<int8_t, D>{}, mask);
  uint64_t   bits = 0;
#ifdef __x86_64__
  for (size_t lane = 0; lane < D::N; lane += 16)
  {
    __m128i part{};
    std::memcpy(&part, reinterpret_cast<const char *>(&bytes) + lane, D::N < 16 ? D::N : 16);
    bits |= static_cast<uint64_t>(_mm_movemask_epi8(part)) << lane;
  }
#else
  for (size_t lane = 0; lane < D::N; ++lane)
  {
    bits |= static_cast<uint64_t>(bytes.raw[lane] & 1) << lane;
  }
#endif
  return bits;
}

template <typename D>
HWY_INLINE bool
AllFalse(D d, Mask<D> mask)
{
  return BitsFromMask(d, mask) == 0;
}

template <typename D>
HWY_INLINE bool
AllTrue(D d, Mask<D> mask)
{
  return AllFalse(d, Mask<D>{ ~mask.raw });
}

template <typename D>
HWY_INLINE void
StoreMaskBits(D d, Mask<D> mask, uint8_t * to)
{
  const uint64_t bits = BitsFromMask(d, mask);
  std::memcpy(to, &bits, (D::N + 7) / 8);
}

template <typename D>
HWY_INLINE Mask<D>
           LoadMaskBits(D d, const uint8_t * bits)
           {
             Mask<D> mask = MaskFalse(d);
             for (size_t lane = 0; lane < D::N; ++lane)
             {
               mask.raw[lane] = -(bits[lane / 8] >> lane % 8 & 1);
             }
             return mask;
           }

template <typename D>
HWY_INLINE size_t
CompressStore(Vec<D> a, Mask<D> mask, D d, TFromD<D> * to)
{
  size_t count = 0;
  for (uint64_t bits = BitsFromMask(d, mask); bits != 0; bits &= bits - 1)
  {
    to[count++] = a.raw[__builtin_ctzll(bits)];
  }
  return count;
}
} // namespace hwy::HWY_NAMESPACE
