// Recovers PTX, with its source lines, from a cubin that was built with
// -lineinfo.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// ptxas keeps the text in .nv_debug_ptx_txt, with a null for each line's end
// and without its `.loc` directives. Those can be put back: .nv_debug_line_sass
// maps machine code to lines of that text, and .debug_line maps it to the
// source.

#include "Cubin.h"

#include "LineTable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;
using namespace llvm::object;

namespace cudasan {
namespace {

constexpr StringLiteral TextSection = ".nv_debug_ptx_txt";

class CubinReader {
public:
  explicit CubinReader(ELF64LEFile File) : File(std::move(File)) {}

  Error readSections() {
    if (Error Failure = File.sections().moveInto(Sections))
      return Failure;
    for (const auto &Section : Sections) {
      StringRef Name;
      if (Error Failure = File.getSectionName(Section).moveInto(Name))
        return Failure;
      if (!Name.contains("debug") || Section.sh_type != ELF::SHT_PROGBITS)
        continue;
      ArrayRef<uint8_t> Bytes;
      if (Error Failure = File.getSectionContents(Section).moveInto(Bytes))
        return Failure;
      Contents[Name] = {toStringRef(Bytes), &Section};
    }
    return Error::success();
  }

  std::vector<std::string> texts() {
    const std::vector<LineTable> OfText = tablesIn(".nv_debug_line_sass");
    const std::vector<LineTable> OfSource = tablesIn(".debug_line");
    for (const LineTable &Table : OfSource)
      for (const LineTable::Row &Row : Table.Rows)
        SourceAt[Row.Address] = {&Table, &Row};
    std::vector<std::string> All;
    for (const auto &[Name, Section] : Contents)
      if (Name.starts_with(TextSection))
        All.push_back(withLines(Section.first, findLines(Name, OfText)));
    return All;
  }

private:
  using Place = std::pair<const LineTable *, const LineTable::Row *>;

  /// Each function's code starts at address 0. So relocations are applied as if
  /// the function's number were the upper half of its address.
  std::vector<LineTable> tablesIn(StringRef Name) {
    const auto [Original, Header] = Contents[Name];
    std::string Bytes = Original.str();
    auto Apply = [&](const auto &Relocations, auto AddendOf) {
      for (const auto &Each : Relocations)
        if (Each.getType(false) == AddressRelocation && Bytes.size() >= 8 &&
            Each.r_offset <= Bytes.size() - 8)
          support::endian::write64le(&Bytes[Each.r_offset],
                                     (uint64_t{Each.getSymbol(false)} << 32) +
                                         AddendOf(Each));
    };
    for (const auto &Section : Sections) {
      if (!Header || Section.sh_info != Header - Sections.begin())
        continue;
      if (Section.sh_type == ELF::SHT_RELA)
        Apply(
            expectedToOptional(File.relas(Section))
                .value_or(ELF64LE::RelaRange()),
            [](const ELF64LE::Rela &Each) { return uint64_t(Each.r_addend); });
      else if (Section.sh_type == ELF::SHT_REL)
        Apply(expectedToOptional(File.rels(Section))
                  .value_or(ELF64LE::RelRange()),
              [&](const ELF64LE::Rel &Each) {
                return support::endian::read64le(&Bytes[Each.r_offset]);
              });
    }
    return readLineTables(Bytes);
  }

  /// The source of each line of the text in \p Section that has machine code.
  std::map<uint64_t, Place> findLines(StringRef Section,
                                      ArrayRef<LineTable> OfText) const {
    std::map<uint64_t, Place> Lines;
    for (const LineTable &Table : OfText)
      for (const LineTable::Row &Row : Table.Rows) {
        const StringRef Own = Table.file(Row.File);
        auto Source = SourceAt.upper_bound(Row.Address);
        if ((Own.empty() || Own == Section) && Source != SourceAt.begin() &&
            (--Source)->first >> 32 == Row.Address >> 32)
          Lines.try_emplace(Row.Line, Source->second);
      }
    return Lines;
  }

  /// Writes the callers of an inlined function first, as nvcc does. Returns
  /// `FILE LINE COLUMN`.
  std::string writeLocation(const LineTable &Table, const LineTable::Row &Row,
                            raw_ostream &Out) {
    const std::string Caller =
        Row.Caller ? writeLocation(Table, Table.Rows[*Row.Caller], Out) : "";
    const unsigned Number =
        Files.try_emplace(Table.file(Row.File), Files.size() + 1).first->second;
    std::string Position = formatv("{0} {1} {2}", Number, Row.Line, Row.Column);
    Out << ".loc " << Position;
    if (Row.Caller)
      Out << ", function_name "
          << Contents[".debug_str"]
                 .first.substr(Row.FunctionName)
                 .take_while(isPrint)
          << ", inlined_at " << Caller;
    Out << '\n';
    return Position;
  }

  std::string withLines(StringRef Text,
                        const std::map<uint64_t, Place> &Lines) {
    std::string Result;
    raw_string_ostream Out(Result);
    Files.clear();
    uint64_t Number = 0;
    // A directive may come only between the statements of a body.
    bool IsInBody = false, IsBetweenStatements = true;
    for (const StringRef Line : split(Text, '\0')) {
      if (const auto Found = Lines.find(++Number);
          Found != Lines.end() && IsInBody && IsBetweenStatements)
        writeLocation(*Found->second.first, *Found->second.second, Out);
      Out << Line << '\n';
      if (const StringRef Code = Line.trim(); !Code.empty()) {
        IsInBody =
            Code.starts_with("{") ||
            (IsInBody && !Code.contains(".entry") && !Code.contains(".func"));
        IsBetweenStatements = StringRef(";:{}").contains(Code.back());
      }
    }
    for (const auto &[Path, File] : Files)
      Out << ".file " << File << " \"" << Path << "\"\n";
    return Result;
  }

  /// R_CUDA_64.
  static constexpr unsigned AddressRelocation = 2;

  ELF64LEFile File;
  ELF64LE::ShdrRange Sections;
  std::map<StringRef, std::pair<StringRef, const ELF64LE::Shdr *>> Contents;
  /// The last row at an address is the innermost.
  std::map<uint64_t, Place> SourceAt;
  std::map<StringRef, unsigned> Files;
};

} // namespace

Expected<std::vector<std::string>> findPTXInCubin(StringRef Bytes) {
  Expected<ELF64LEFile> File = ELF64LEFile::create(Bytes);
  if (!File)
    return createStringError("its cubin is malformed: " +
                             toString(File.takeError()));
  CubinReader Reader(std::move(*File));
  if (Error Failure = Reader.readSections())
    return createStringError("its cubin is malformed: " +
                             toString(std::move(Failure)));
  return Reader.texts();
}

} // namespace cudasan
