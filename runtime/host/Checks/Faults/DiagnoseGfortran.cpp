// Turns a failed test of gfortran's -fcheck=bounds into a report.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DiagnoseGfortran.h"

#include "host/Core/Subscript.h"

#include <cstdio>
#include <fmt/format.h>

namespace cudasan {
namespace {

/// "At line 15 of file a.f90", or "In file 'a.f90', around line 15".
Frame placeOf(const std::string &Text, const std::string &Kernel) {
  Frame Place = {Kernel, Text, ""};
  int Start = 0;
  const size_t End = Text.rfind("', around line ");
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion)
  if (sscanf(Text.c_str(), "At line %u of file %n", &Place.Line, &Start) == 1)
    Place.File = Text.substr(Start);
  else if (End != std::string::npos &&
           sscanf(&Text[End], "', around line %u", &Place.Line) == 1)
    Place.File = Text.substr(0, End).substr(Text.find('\'') + 1);
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  return Place;
}

/// The format comes from device memory, and so is not given to printf.
std::string expand(std::string_view Format,
                   const std::array<int64_t, 3> &Values) {
  std::string Text;
  size_t Next = 0;
  for (size_t At = 0; At < Format.size(); ++At)
    if (Format.substr(At, 3) == "%ld" && Next < Values.size()) {
      Text += std::to_string(Values[Next++]);
      At += 2;
    } else {
      Text += Format[At];
      At += Format.substr(At, 2) == "%%";
    }
  return Text;
}

/// gfortran's commonest messages are put as those of other subscripts are.
std::string describe(const std::string &Message,
                     const std::array<int64_t, 3> &Values) {
  unsigned Dimension = 0;
  int Start = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  sscanf(Message.c_str(), "Index '%*d' of dimension %u of array %n", &Dimension,
         &Start);
  const size_t End = Message.find("' ", Start);
  if (!Start || End == std::string::npos)
    return Message;
  const std::string Array = Message.substr(Start, End + 1 - Start);
  const auto [Value, First, Second] = Values;
  if (Message.find("outside", End) != std::string::npos)
    return describeSubscript(Array, Dimension, Value, std::min(First, Second),
                             std::max(First, Second));
  return fmt::format(
      "subscript {} of {} is {}, {} bound {}", Dimension, Array, Value,
      Value < First ? "below its lower" : "above its upper", First);
}

} // namespace

void diagnoseGfortran(const abi::FaultRecord &Fault, const FaultText &Text,
                      const std::string &Kernel, Report &R) {
  const std::array Values = {Fault.Position, Fault.Object.Begin,
                             Fault.Object.End};
  R.Problem = "subscript in an offloaded region";
  R.Where = {placeOf(Text.GfortranPlace, Kernel)};
  R.Notes.push_back({describe(expand(Text.GfortranMessage, Values), Values)});
}

} // namespace cudasan
