// SPDX-License-Identifier: Apache-2.0
#include "segmenter/chosen_backend.h"

namespace cudaseg
{
void
RunOnChosenBackend(const RunSettings &                    settings,
                   const Workload &                       workload,
                   const std::function<void(Context &)> & step,
                   Backend &                              used,
                   std::string &                          note)
{
  std::string failure; // It is told only once the CPU has done the work.
  const auto  attempt = [&](Backend backend) {
    Context context({ backend, settings.threads, settings.device, settings.progress, nullptr, workload });
    used = context.GetBackend();
    if (!context.Note().empty())
    {
      // Asking for the devices starts CUDA, so it is left to a job that has already tried to.
      note = context.Note();
      failure = note != SmallJobNote && !GetCudaStatus().devices.empty() ? note : "";
    }
    step(context);
    context.Synchronize();
  };
  try
  {
    attempt(note.empty() ? settings.backend : Backend::Cpu);
  }
  catch (const Error & error)
  {
    if (settings.backend != Backend::Auto || !error.IsOfTheGpu() || !note.empty())
    {
      throw;
    }
    failure = note = error.what();
    attempt(Backend::Cpu);
  }
  if (!failure.empty())
  {
    settings.warn("the job ran on the CPU: " + failure);
  }
}
} // namespace cudaseg
