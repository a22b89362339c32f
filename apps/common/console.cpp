// SPDX-License-Identifier: Apache-2.0
#include "common/console.h"

#include "common/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>

namespace cudaseg::app
{
namespace
{

struct Console
{
  int         descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
  std::mutex  mutex;
  bool        progressEnabled = false;
  std::string bar;

  void
  Write(std::string_view text) const
  {
    // There is nowhere to report a broken standard error.
    [[maybe_unused]] const auto written = write(descriptor, text.data(), text.size());
  }

  void
  Erase()
  {
    if (!bar.empty())
    {
      Write('\r' + std::string(bar.size(), ' ') + '\r');
      bar.clear();
    }
  }
};

Console &
TheConsole()
{
  // Never destroyed: the thread that waits for Ctrl-C may print while the program exits.
  static auto * const console = new Console;
  return *console;
}

} // namespace

int
ConsoleDescriptor()
{
  return TheConsole().descriptor;
}

void
PrintMessage(std::string_view kind, std::string_view message)
{
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  console.Erase();
  console.Write("cudaseg: " + std::string(kind) + ": " + OneLine(message) + '\n');
}

void
EnableProgress()
{
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  console.progressEnabled = isatty(console.descriptor) != 0;
}

void
ShowProgress(std::string_view stage, double fraction)
{
  constexpr int         BarWidth = 30;
  constexpr int         LineWidth = 52;
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  if (!console.progressEnabled)
  {
    return;
  }
  const int   percent = static_cast<int>(100 * std::clamp(fraction, 0.0, 1.0));
  const int   filled = percent * BarWidth / 100;
  std::string bar = '[' + std::string(filled, '#') + std::string(BarWidth - filled, '-') + "] " +
                    FormatNumber(percent) + "% " + std::string(stage);
  bar.resize(LineWidth, ' ');
  if (bar != console.bar)
  {
    console.bar = bar;
    console.Write('\r' + bar);
  }
}

void
EraseProgress()
{
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  console.Erase();
}

} // namespace cudaseg::app
