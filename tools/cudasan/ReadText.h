// Turns the reports and warnings in a program's output into values.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef CUDASAN_TOOLS_CUDASAN_READTEXT_H
#define CUDASAN_TOOLS_CUDASAN_READTEXT_H

#include "Logs.h"
#include "Untangler.h"

namespace cudasan {

class TextReader {
public:
  /// \p Log is the whole text, of which read() then gets the lines. It must
  /// outlive the reader.
  TextReader(const std::string &Name, std::string_view Log, Logs &Into)
      : Name(Name), Into(Into), Classifier(Log) {}

  void read(std::string_view Text, size_t Number);
  /// Adds the log's reports, and a warning for each that is damaged.
  void finish() &&;

private:
  const std::string &Name;
  Logs &Into;
  LineClassifier Classifier;
  Untangler Reports;
};

} // namespace cudasan

#endif
