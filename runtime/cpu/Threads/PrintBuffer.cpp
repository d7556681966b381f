// Device printf, whose output waits for the host as it does on a GPU.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PrintBuffer.h"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace cudasan::cpu {
namespace {

class Formatter {
public:
  explicit Formatter(const char *Arguments) : Arguments(Arguments) {}

  void format(std::string_view Format) {
    for (size_t Start = 0; (Start = Format.find('%')) != std::string::npos;) {
      const size_t End =
          Format.find_first_not_of("-+ #0123456789.*hljzt", Start + 1);
      if (End == std::string::npos)
        break;
      Text += Format.substr(0, Start);
      convert(std::string(Format.substr(Start, End + 1 - Start)));
      Format.remove_prefix(End + 1);
    }
    Text += Format;
  }

  std::string Text;
  int Count = 0;

private:
  template <class T> T next() {
    T Value;
    Offset = (Offset + sizeof Value - 1) & -sizeof Value;
    std::memcpy(static_cast<void *>(&Value), Arguments + Offset, sizeof Value);
    Offset += sizeof Value;
    ++Count;
    return Value;
  }

  template <class T> void append(const std::string &Specifier) {
    char *Converted = nullptr;
    if (const int Length = asprintf(&Converted, Specifier.c_str(), next<T>());
        Length >= 0) {
      Text.append(Converted, Length);
      free(Converted);
    }
  }

  void convert(std::string Specifier) {
    for (size_t Star = 0; (Star = Specifier.find('*')) != std::string::npos;)
      Specifier.replace(Star, 1, std::to_string(next<int>()));
    const char Kind = Specifier.back();
    const bool IsWide = Specifier.find_first_of("ljzt") != std::string::npos;
    if (std::strchr("diouxXc", Kind))
      IsWide ? append<int64_t>(Specifier) : append<int>(Specifier);
    else if (std::strchr("aAeEfFgG", Kind))
      append<double>(Specifier);
    else if (Kind == 's' || Kind == 'p')
      append<const void *>(Specifier);
    else
      Text += Kind == '%' ? "%" : Specifier;
  }

  const char *Arguments;
  size_t Offset = 0;
};

} // namespace

int PrintBuffer::print(const char *Format, const char *Arguments) {
  // A GPU drops the oldest output when its buffer is full.
  constexpr size_t MostPending = 1 << 20;
  if (!Format)
    return -1;
  // A bad pointer ends the thread here, so no lock is held yet.
  Formatter Line(Arguments);
  Line.format(Format);

  std::unique_lock Held(Mutex);
  Pending += Line.Text;
  if (Pending.size() > MostPending) {
    Held.unlock();
    flush();
  }
  return Line.Count;
}

void PrintBuffer::flush() {
  const std::lock_guard Held(Mutex);
  if (Pending.empty())
    return;
  fwrite(Pending.data(), 1, Pending.size(), stdout);
  fflush(stdout);
  Pending.clear();
}

} // namespace cudasan::cpu
