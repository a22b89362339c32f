// SPDX-License-Identifier: Apache-2.0
#include "filter_call.h"

#include "cudaseg/runtime/transfer.h"

namespace cudaseg::python
{
namespace
{
/** An array as a context sees it: in place, or in a buffer on the context's device. */
class Staged
{
public:
  Staged(Context & context, const Array & array)
    : m_Context(context)
    , m_Array(array)
    , m_Copy(context, array.place == context.GetPlace() ? 0 : array.Bytes())
  {
    if (array.place != context.GetPlace() && array.place != HostPlace)
    {
      throw Error(ErrorKind::InvalidInput, "the arrays of a call must be on one device, or on the host");
    }
  }

  void *
  Data() const
  {
    return m_Copy.Count() > 0 ? m_Copy.Data() : m_Array.data;
  }

  const void *
  Uploaded() const
  {
    if (m_Copy.Count() > 0)
    {
      Upload(m_Context, m_Copy.Data(), m_Array.data, m_Copy.Bytes());
    }
    return Data();
  }

  void
  DownloadIfCopied() const
  {
    if (m_Copy.Count() > 0)
    {
      Download(m_Context, m_Array.data, m_Copy.Data(), m_Copy.Bytes());
    }
  }

private:
  Context &     m_Context;
  const Array & m_Array;
  Buffer<char>  m_Copy;
};

/** Lets Python raise KeyboardInterrupt. Taking the GIL may wait for another thread, so it is seldom done. */
std::function<bool(double)>
Interruptible(const std::function<void(double)> & report)
{
  using Clock = std::chrono::steady_clock;
  return [&report, last = Clock::now()](double fraction) mutable {
    if (Clock::now() - last >= std::chrono::milliseconds(20))
    {
      const nb::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0)
      {
        throw nb::python_error();
      }
      report(fraction);
      last = Clock::now();
    }
    return true;
  };
}

void
RunIn(Context & context, const FilterCall & call, const FilterCall::Work & work)
{
  std::vector<int64_t> sides(call.input.shape.rbegin(), call.input.shape.rend());
  sides.resize(3, 1);
  const Staged          input(context, call.input);
  const Staged          output(context, call.output);
  std::optional<Staged> mask;
  if (call.mask)
  {
    mask.emplace(context, *call.mask);
  }
  work(context,
       { { input.Uploaded(), call.input.type },
         { output.Data(), call.output.type },
         mask ? static_cast<const uint8_t *>(mask->Uploaded()) : nullptr,
         { sides[0], sides[1], sides[2] } });
  context.Synchronize();
  output.DownloadIfCopied();
}
} // namespace

void
FilterCall::Run(double secondsPerPixel, const Work & work)
{
  if (input.shape.size() > 3 || output.shape != input.shape || (mask && mask->Bytes() != input.Count()))
  {
    throw Error(ErrorKind::InvalidInput, "a filter's arrays must have one shape, with at most three axes");
  }
  const nb::gil_scoped_release release;
  const Place                  place = std::max(input.place, mask ? mask->place : HostPlace);
  const Backend                asked = place == HostPlace ? backend : Backend::Cuda;
  const Workload               load{ secondsPerPixel * static_cast<double>(input.Count()),
                                     static_cast<size_t>(input.Bytes() + output.Bytes()) };
  const auto                   attempt = [&](Backend where) {
    Context context({ where, threads, place, Interruptible(report), nullptr, load });
    // Asking for the devices starts CUDA, so it is left to a job that has already tried to.
    if (!context.Note().empty() && context.Note() != SmallJobNote && !GetCudaStatus().devices.empty())
    {
      gpuFailure = context.Note();
    }
    RunIn(context, *this, work);
  };
  try
  {
    attempt(asked);
  }
  catch (const Error & error)
  {
    if (asked != Backend::Auto || !error.IsOfTheGpu())
    {
      throw;
    }
    gpuFailure = error.what();
    attempt(Backend::Cpu);
  }
}
} // namespace cudaseg::python
