// SPDX-License-Identifier: Apache-2.0
#include "cli/arguments.h"
#include "common/console.h"
#include "common/error.h"
#include "common/parallel.h"
#include "common/scratch_folder.h"
#include "slicer/messages.h"
#include "slicer/module.h"

#include "cudaseg/runtime/error.h"
#include "cudaseg/runtime/parallel.h"

#include "itkObject.h"

#include <cstdio>
#include <cstdlib>

namespace
{
using namespace cudaseg::app;

int
Fail(int status, std::string_view message)
{
  PrintMessage("error", InPanelWords(std::string(message)));
  // After a failed write, HDF5 1.10 would bury the message as it shuts down.
  [[maybe_unused]] const std::FILE * const silenced = std::freopen("/dev/null", "w", stderr);
  return status;
}

int
StatusOf(cudaseg::ErrorKind kind)
{
  return kind == cudaseg::ErrorKind::InvalidInput ? ExitBadInput : ExitFailure;
}

} // namespace

int
main(int argc, char ** argv)
{
  try
  {
    CleanUpOnSignals();
    itk::Object::GlobalWarningDisplayOff(); // What its readers warn of becomes a note.
    // The default is the engine's, unless only ITK's own variables name a number of threads.
    const auto isSet = [](const char * name) { return std::getenv(name) != nullptr; };
    if (isSet("OMP_NUM_THREADS") || !(isSet("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS") || isSet("NSLOTS")))
    {
      SetThreadCount(cudaseg::DefaultThreadCount());
    }
    const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
    if (!arguments.empty() && arguments.front() == "slicer")
    {
      RunSlicerModule({ arguments.begin() + 1, arguments.end() });
    }
    else
    {
      ParseAndRun(arguments);
    }
    return 0;
  }
  catch (const InputError & error)
  {
    return Fail(ExitBadInput, error.what());
  }
  catch (const cudaseg::Error & error)
  {
    return Fail(StatusOf(error.Kind()), error.what());
  }
  catch (const itk::MemoryAllocationError &)
  {
    return Fail(ExitFailure, "out of memory; free some, or lower --memory");
  }
  catch (const std::bad_alloc &)
  {
    return Fail(ExitFailure, "out of memory; free some, or lower --memory");
  }
  catch (const itk::ExceptionObject & error)
  {
    return Fail(ExitFailure, error.GetDescription());
  }
  catch (const std::exception & error)
  {
    return Fail(ExitFailure, error.what());
  }
}
