// Reads the DWARF line tables of a cubin.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LineTable.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::dwarf;

namespace cudasan {
namespace {

/// Its operands are the caller's row, counted from 1 within the sequence or 0
/// for none, and the function's name.
constexpr uint8_t InlinedCall = 0x90;
/// Bounds the recursion of whoever follows Row::Caller.
constexpr size_t DeepestInlining = 256;

/// One table of DWARF 2, after its length.
class TableReader {
public:
  explicit TableReader(StringRef Bytes)
      : Data(Bytes, /*IsLittleEndian=*/true, 8) {}
  TableReader(const TableReader &) = delete;
  ~TableReader() { consumeError(At.takeError()); }

  LineTable run() {
    readHeader();
    while (At && !Data.eof(At) && LineRange)
      step(Data.getU8(At));
    return std::move(Table);
  }

private:
  void readHeader() {
    Data.getU16(At);
    const uint64_t Length = Data.getU32(At), Program = At.tell() + Length;
    AddressUnit = Data.getU8(At);
    Data.getU8(At);
    LineBase = static_cast<int8_t>(Data.getU8(At));
    LineRange = Data.getU8(At);
    OperandCounts = Data.getBytes(At, std::max<uint8_t>(Data.getU8(At), 1) - 1);
    std::vector<StringRef> Directories = {""};
    for (StringRef Next; !(Next = Data.getCStrRef(At)).empty();)
      Directories.push_back(Next);
    for (StringRef Name; !(Name = Data.getCStrRef(At)).empty();) {
      const uint64_t Directory = Data.getULEB128(At);
      Data.getULEB128(At);
      Data.getULEB128(At);
      SmallString<256> Path(Directory < Directories.size() &&
                                    !Name.starts_with("/")
                                ? Directories[Directory]
                                : "");
      sys::path::append(Path, Name);
      Table.Files.emplace_back(Path);
    }
    // ptxas puts the offset of the table's names in .debug_str last.
    if (At.tell() + sizeof(uint32_t) <= Program)
      Names = Data.getU32(At);
    At.seek(Program);
  }

  void addRow() {
    Depths.push_back(State.Caller ? Depths[*State.Caller] + 1 : 0);
    Table.Rows.push_back(State);
  }

  void step(uint8_t Opcode) {
    const unsigned FirstSpecial = OperandCounts.size() + 1;
    if (Opcode >= FirstSpecial) {
      State.Address +=
          uint64_t{(Opcode - FirstSpecial) / LineRange} * AddressUnit;
      State.Line +=
          LineBase + static_cast<int>((Opcode - FirstSpecial) % LineRange);
      return addRow();
    }
    switch (Opcode) {
    case DW_LNS_extended_op:
      return stepExtended();
    case DW_LNS_copy:
      return addRow();
    case DW_LNS_advance_pc:
      State.Address += Data.getULEB128(At) * AddressUnit;
      return;
    case DW_LNS_advance_line:
      State.Line += Data.getSLEB128(At);
      return;
    case DW_LNS_set_file:
      State.File = Data.getULEB128(At);
      return;
    case DW_LNS_set_column:
      State.Column = Data.getULEB128(At);
      return;
    case DW_LNS_const_add_pc:
      State.Address +=
          uint64_t{(UINT8_MAX - FirstSpecial) / LineRange} * AddressUnit;
      return;
    case DW_LNS_fixed_advance_pc:
      State.Address += Data.getU16(At);
      return;
    default:
      for (uint8_t Left = OperandCounts[Opcode - 1]; Left; --Left)
        Data.getULEB128(At);
    }
  }

  void stepExtended() {
    const DataExtractor Operation(Data.getBytes(At, Data.getULEB128(At)), true,
                                  8);
    uint64_t Offset = 0;
    switch (Operation.getU8(&Offset)) {
    case DW_LNE_end_sequence:
      State = {};
      SequenceStart = Table.Rows.size();
      break;
    case DW_LNE_set_address:
      State.Address = Operation.getU64(&Offset);
      break;
    case InlinedCall: {
      const uint64_t Row = Operation.getULEB128(&Offset) - 1;
      State.FunctionName = Names + Operation.getULEB128(&Offset);
      State.Caller.reset();
      if (Row < Table.Rows.size() - SequenceStart &&
          Depths[SequenceStart + Row] < DeepestInlining)
        State.Caller = SequenceStart + Row;
      break;
    }
    default:
      break;
    }
  }

  DataExtractor Data;
  DataExtractor::Cursor At{0};
  uint8_t AddressUnit = 1, LineRange = 0;
  int8_t LineBase = 0;
  StringRef OperandCounts;
  uint64_t Names = 0;

  LineTable Table;
  LineTable::Row State;
  size_t SequenceStart = 0;
  /// How many callers each row has.
  std::vector<size_t> Depths;
};

} // namespace

std::vector<LineTable> readLineTables(StringRef Section) {
  std::vector<LineTable> All;
  while (Section.size() > sizeof(uint32_t)) {
    const uint32_t Length = support::endian::read32le(Section.data());
    Section = Section.substr(sizeof Length);
    All.push_back(TableReader(Section.take_front(Length)).run());
    Section = Section.substr(Length);
  }
  return All;
}

} // namespace cudasan
