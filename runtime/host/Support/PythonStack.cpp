// Reads the calling thread's Python frames, in a process that has CPython.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "PythonStack.h"

#include "ProcessWide.h"
#include "report/Text.h"

#include <cstring>
#include <dlfcn.h>

namespace cudasan {

/// Offsets in CPython's private structs, on x86-64. `offsetof` gives them from
/// the headers in its include/internal/.
struct PythonLayout {
  const char *Version;
  /// In PyThreadState, and then in its _PyCFrame if that is not -1.
  int Current, WithinCFrame;
  /// In a frame. Before 3.11, Instruction is an index, and later a pointer.
  int Caller, Code, Instruction;
  /// In PyCodeObject. Bytecode is 0 where the instruction is an index.
  int File, Name, Bytecode;
};

namespace {

constexpr PythonLayout Layouts[] = {{"3.10.", 24, -1, 24, 32, 96, 104, 112, 0},
                                    {"3.11.", 56, 8, 48, 32, 56, 112, 128, 184},
                                    {"3.12.", 56, 0, 8, 0, 56, 112, 128, 192},
                                    {"3.13.", 72, -1, 8, 0, 56, 112, 128, 200},
                                    {"3.14.", 72, -1, 8, 0, 56, 112, 128, 208}};

template <class T = const char *> T fieldAt(const char *Object, int Offset) {
  T Value;
  std::memcpy(static_cast<void *>(&Value), Object + Offset, sizeof Value);
  return Value;
}

template <class T> T findInProcess(const char *Name) {
  void *Found = libcDlsym()(RTLD_DEFAULT, Name);
  // The program must not take the failure for one of its own.
  if (!Found)
    dlerror();
  return reinterpret_cast<T>(Found);
}

void appendAsUtf8(uint32_t Letter, std::string &Text) {
  const int Following =
      (Letter >= 0x80) + (Letter >= 0x800) + (Letter >= 0x10000);
  Text += static_cast<char>((Following ? 0xFF80 >> Following : 0) |
                            Letter >> 6 * Following);
  for (int I = Following - 1; I >= 0; --I)
    Text += static_cast<char>(0x80 | (Letter >> 6 * I & 0x3F));
}

} // namespace

/// None of these allocates or needs the GIL.
struct PythonStacks::Api {
  static const Api *find() {
    static const Api Found;
    return Found.Fields ? &Found : nullptr;
  }

  std::string text(const char *String) const {
    std::string Text;
    for (ptrdiff_t I = 0, Count = Length(String); I < Count; ++I)
      appendAsUtf8(LetterAt(String, I), Text);
    return Text;
  }

  const char *(*ThisThread)() =
      findInProcess<decltype(ThisThread)>("PyGILState_GetThisThreadState");
  int (*LineAt)(const char *,
                int) = findInProcess<decltype(LineAt)>("PyCode_Addr2Line");
  ptrdiff_t (*Length)(const char *) =
      findInProcess<decltype(Length)>("PyUnicode_GetLength");
  uint32_t (*LetterAt)(const char *, ptrdiff_t) =
      findInProcess<decltype(LetterAt)>("PyUnicode_ReadChar");
  const char *CodeType = findInProcess<const char *>("PyCode_Type");

  const PythonLayout *Fields = [] {
    auto *VersionOf = findInProcess<const char *(*)()>("Py_GetVersion");
    const std::string_view Version = VersionOf ? VersionOf() : "";
    // Those builds have larger objects.
    const bool IsOther =
        Version.find("free-threading") != std::string_view::npos ||
        findInProcess<void *>("_Py_NegativeRefcount");
    for (const PythonLayout &Each : Layouts)
      if (!IsOther && startsWith(Version, Each.Version))
        return &Each;
    return static_cast<const PythonLayout *>(nullptr);
  }();
};

PythonStacks::PythonStacks() : Python(Api::find()) {}

const void *PythonStacks::interpreter() {
  return Api::find() ? reinterpret_cast<const void *>(Api::find()->LineAt)
                     : nullptr;
}

const PythonFrame *PythonStacks::capture() {
  constexpr size_t MostFrames = 64;
  constexpr int TypeInObject = 8, InstructionSize = 2;
  const char *Thread = Python ? Python->ThisThread() : nullptr;
  if (!Thread)
    return nullptr;
  const PythonLayout &At = *Python->Fields;
  const char *Next = fieldAt(Thread, At.Current);
  if (Next && At.WithinCFrame >= 0)
    Next = fieldAt(Next, At.WithinCFrame);

  std::pair<const char *, int> Running[MostFrames];
  size_t Count = 0;
  for (; Next && Count < MostFrames; Next = fieldAt(Next, At.Caller)) {
    // From 3.14, the lowest bits are tags.
    const auto *Code = reinterpret_cast<const char *>(
        fieldAt<uintptr_t>(Next, At.Code) & ~uintptr_t{7});
    if (Code && fieldAt(Code, TypeInObject) == Python->CodeType)
      Running[Count++] = {
          Code, At.Bytecode
                    ? static_cast<int>(fieldAt(Next, At.Instruction) - Code -
                                       At.Bytecode)
                    : InstructionSize * fieldAt<int>(Next, At.Instruction)};
  }
  const PythonFrame *Innermost = nullptr;
  while (Count--) {
    const auto [Code, Offset] = Running[Count];
    const char *File = fieldAt(Code, At.File), *Name = fieldAt(Code, At.Name);
    const auto [Entry, IsNew] =
        Known.try_emplace({Innermost, Code, File, Name, Offset});
    if (IsNew)
      Entry->second = {
          {Python->text(Name), Python->text(File), "",
           static_cast<unsigned>(std::max(Python->LineAt(Code, Offset), 0))},
          Innermost};
    Innermost = &Entry->second;
  }
  return Innermost;
}

} // namespace cudasan
