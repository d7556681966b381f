// Gets a kernel's checked code from the cache, or else from cudasan-instrument.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Instrumenter.h"

#include "cudasan/ABI/Launcher.h"
#include "report/Names.h"
#include "report/Text.h"

#include <cstring>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sstream>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cudasan {
namespace {

struct Descriptor {
  explicit Descriptor(int Number) : Number(Number) {}
  Descriptor(const Descriptor &) = delete;
  ~Descriptor() { close(Number); }
  const int Number;
};

bool writeAll(int To, std::string_view Bytes) {
  while (!Bytes.empty()) {
    const ssize_t Written =
        TEMP_FAILURE_RETRY(write(To, Bytes.data(), Bytes.size()));
    if (Written < 0)
      return false;
    Bytes.remove_prefix(Written);
  }
  return true;
}

std::string describeWork(const std::string &Kernel) {
  constexpr size_t LongestName = 40;
  if (Kernel.empty())
    return "compiling a module for the CPU device";
  return "adding checks to " +
         FunctionName(demangle(Kernel)).bare().substr(0, LongestName);
}

/// Shows the seconds on a terminal meanwhile, in a line that it then erases.
std::string readAnswer(int From, const std::string &Kernel) {
  constexpr int Second = 1000;
  std::string Text;
  unsigned Waited = 0;
  const bool ShowsProgress = isatty(STDERR_FILENO);
  for (char Buffer[1 << 16];;) {
    if (pollfd Ready = {From, POLLIN, 0};
        !TEMP_FAILURE_RETRY(poll(&Ready, 1, Second))) {
      if (++Waited && ShowsProgress)
        dprintf(STDERR_FILENO, "\rCudaSanitizer: %s, %u s\033[K",
                describeWork(Kernel).c_str(), Waited);
      continue;
    }
    const ssize_t Count = TEMP_FAILURE_RETRY(read(From, Buffer, sizeof Buffer));
    if (Count <= 0)
      break;
    Text.append(Buffer, Count);
  }
  if (Waited && ShowsProgress)
    dprintf(STDERR_FILENO, "\r\033[K");
  return Text;
}

/// The answer's end tells that the helper is done. Its status cannot, since the
/// program may ignore SIGCHLD, or wait for any child.
Answer ask(std::vector<std::string> Command, const CodeImage &Image,
           const std::string &Kernel) {
  auto Failure = [&](int Error) {
    return Answer{Answer::Refused, fmt::format("{} did not start: {}",
                                               Command[0], strerror(Error))};
  };
  const Descriptor Input(memfd_create("cudasan-image", MFD_CLOEXEC));
  for (const std::string_view Part : Image.parts())
    if (!writeAll(Input.Number, Part))
      return Failure(errno);
  int Ends[2];
  if (lseek(Input.Number, 0, SEEK_SET) || pipe2(Ends, O_CLOEXEC))
    return Failure(errno);
  const Descriptor Output(Ends[0]);

  std::vector<char *> Arguments, Environment;
  Arguments.reserve(Command.size() + 1);
  for (std::string &Word : Command)
    Arguments.push_back(Word.data());
  Arguments.push_back(nullptr);
  for (char **Variable = environ; Variable && *Variable; ++Variable)
    if (!startsWith(*Variable, "LD_PRELOAD="))
      Environment.push_back(*Variable);
  Environment.push_back(nullptr);
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Input.Number, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&Actions, Ends[1], STDOUT_FILENO);
  pid_t Child = 0;
  const int Error = posix_spawn(&Child, Arguments[0], &Actions, nullptr,
                                Arguments.data(), Environment.data());
  posix_spawn_file_actions_destroy(&Actions);
  close(Ends[1]);
  if (Error)
    return Failure(Error);
  const std::string Text = readAnswer(Output.Number, Kernel);
  TEMP_FAILURE_RETRY(waitpid(Child, nullptr, 0));
  return Answer::read(Text).value_or(
      Answer{Answer::Refused, "cudasan-instrument ended with no answer"});
}

} // namespace

std::optional<Answer> Answer::read(std::string_view Text) {
  namespace word = abi::answer;
  const size_t End = Text.find("\n\n");
  if (End == std::string_view::npos)
    return std::nullopt;
  Answer Read = {Refused, "", std::string(Text.substr(End + 2))};
  Text = Text.substr(0, End);
  std::string_view First = takeUntil(Text, '\n');
  const std::string_view Said = takeUntil(First, ' ');
  Read.Why = First;
  Read.Is = Said == word::Checked    ? Checked
            : Said == word::Excluded ? Excluded
            : Said == word::NoPTX    ? NoPTX
                                     : Refused;
  if (Read.Is == Checked ? std::to_string(Read.Code.size()) != First
                         : Read.Is == Refused && Said != word::Refused)
    return std::nullopt;
  while (!Text.empty()) {
    std::istringstream Line{std::string(takeUntil(Text, '\n'))};
    std::string Kind;
    Line >> Kind;
    if (Import Next = {Kind == word::Word, "", 0, ""};
        Line >> Next.Holder >> Next.Offset >> Next.Name)
      Read.Imports.push_back(std::move(Next));
    Read.UsesHeap |= Kind == word::Heap;
  }
  return Read;
}

Answer instrument(const Launcher &By, CodeImage &Image,
                  const std::string &Kernel, KernelBuild Build) {
  const std::vector<std::string> Request = {
      "-kernel=" + Kernel, fmt::format("-device={}", Build.Device),
      fmt::format("-virtual={}", Build.Virtual),
      fmt::format("-registers={}", Build.Registers),
      fmt::format("-cuda-version={}", Build.CudaVersion)};
  const std::string Entry =
      By.CachePrefix + "-" +
      hashOf(fmt::format("{} {}", Image.hash(), fmt::join(Request, " ")));
  if (std::string Kept; readFile(Entry, Kept)) {
    if (std::optional<Answer> Known = Answer::read(Kept))
      return std::move(*Known);
    // A machine that crashed has left half of it.
    unlink(Entry.c_str());
  }
  std::vector<std::string> Command = By.Command;
  Command.insert(Command.end(), Request.begin(), Request.end());
  Command.push_back("-cache-entry=" + Entry);
  return ask(std::move(Command), Image, Kernel);
}

} // namespace cudasan
