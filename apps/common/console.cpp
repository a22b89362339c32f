// SPDX-License-Identifier: Apache-2.0
#include "common/console.h"

#include "common/stopwatch.h"
#include "common/text.h"
#include "common/xml.h"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <iostream>
#include <mutex>

namespace cudaseg::app
{
namespace
{

void
WriteTo(int descriptor, std::string_view text)
{
  // There is nowhere to report a broken console.
  [[maybe_unused]] const auto written = write(descriptor, text.data(), text.size());
}

/** Reports progress in the tags that Slicer reads from a module's standard output. It calls each stage a filter. */
class SlicerProgress
{
public:
  void
  Show(std::string_view stage, int percent)
  {
    if (stage != m_Stage)
    {
      EndStage();
      m_Stage = stage;
      m_Stopwatch = {};
      WriteTo(m_Descriptor,
              "<filter-start>\n<filter-name>" + m_Stage + "</filter-name>\n<filter-comment>" + m_Stage +
                "</filter-comment>\n</filter-start>\n");
    }
    if (percent > m_Percent)
    {
      m_Percent = percent;
      WriteTo(m_Descriptor, "<filter-progress>" + FormatNumber(percent / 100.0) + "</filter-progress>\n");
    }
  }

  /** Completes the last stage, once the run has succeeded. */
  void
  End()
  {
    if (!m_Stage.empty())
    {
      Show(m_Stage, 100);
      EndStage();
    }
  }

  /** Escapes the line, so that Slicer takes nothing in it for a tag. Its log does not undo that, so quotes stay. */
  void
  PrintLine(std::string_view line) const
  {
    WriteTo(m_Descriptor, EscapeXml(line, Quotes::Keep) + '\n');
  }

private:
  void
  EndStage() const
  {
    if (!m_Stage.empty())
    {
      WriteTo(m_Descriptor,
              "<filter-end>\n<filter-name>" + m_Stage + "</filter-name>\n<filter-time>" +
                FormatRounded(m_Stopwatch.Seconds()) + "</filter-time>\n</filter-end>\n");
    }
  }

  int m_Descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3); // It is a copy, since LibraryGuard diverts the original.
  std::string m_Stage;
  int         m_Percent = -1;
  Stopwatch   m_Stopwatch;
};

/** Estimates the time left from the pace of the present stage, since stages differ much in theirs. */
class Countdown
{
public:
  /** Empty until the stage has run for long enough to tell. */
  std::string
  Describe(std::string_view stage, double fraction)
  {
    if (stage != m_Stage || fraction < m_Start)
    {
      *this = {};
      m_Stage = stage;
      m_Start = fraction;
    }
    const double elapsed = m_Stopwatch.Seconds();
    if (elapsed < 1 || fraction <= m_Start)
    {
      return {};
    }
    constexpr double Minute = 60;
    const double     left = elapsed * (1 - fraction) / (fraction - m_Start);
    const auto [length, unit] = left < 2 * Minute            ? std::pair(1.0, " s")
                                : left < 2 * Minute * Minute ? std::pair(Minute, " min")
                                                             : std::pair(Minute * Minute, " h");
    return ", about " + FormatNumber(std::ceil(left / length)) + unit + " left";
  }

private:
  std::string m_Stage;
  double      m_Start = 0;
  Stopwatch   m_Stopwatch;
};

struct Console
{
  std::optional<SlicerProgress> slicer;
  Countdown                     countdown;

  int         descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
  std::mutex  mutex;
  bool        progressEnabled = false;
  std::string bar;

  void
  Write(std::string_view text) const
  {
    WriteTo(descriptor, text);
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
  // It is never destroyed, because the thread that waits for Ctrl-C may print while the program exits.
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
  const std::string line = "cudaseg: " + std::string(kind) + ": " + OneLine(message);
  console.slicer && kind != "error" ? console.slicer->PrintLine(line) : console.Write(line + '\n');
}

void
PrintResult(std::string_view line, bool isOutputTaken)
{
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  if (console.slicer)
  {
    console.slicer->PrintLine(line);
    return;
  }
  (isOutputTaken ? std::cerr : std::cout) << line << '\n';
}

void
ReportToSlicer()
{
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  console.slicer.emplace();
}

void
EndSlicerReport()
{
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  if (console.slicer)
  {
    console.slicer->End();
  }
}

void
EnableProgress()
{
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  console.progressEnabled = console.slicer || isatty(console.descriptor) != 0;
}

void
ShowProgress(std::string_view stage, double fraction)
{
  constexpr int         BarWidth = 30;
  constexpr int         LineWidth = 72;
  Console &             console = TheConsole();
  const std::lock_guard lock(console.mutex);
  if (!console.progressEnabled)
  {
    return;
  }
  const int percent = static_cast<int>(100 * std::clamp(fraction, 0.0, 1.0));
  if (console.slicer)
  {
    console.slicer->Show(stage, percent);
    return;
  }
  const int   filled = percent * BarWidth / 100;
  std::string bar = '[' + std::string(filled, '#') + std::string(BarWidth - filled, '-') + "] " +
                    FormatNumber(percent) + "% " + std::string(stage) +
                    console.countdown.Describe(stage, std::clamp(fraction, 0.0, 1.0));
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
