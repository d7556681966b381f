// Recognises library calls that read a file into a buffer, or write one out.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FileTransfers.h"

using namespace llvm;

namespace cudasan {

std::optional<FileTransfer> FileTransfer::of(CallBase &Call) {
  static constexpr struct {
    StringLiteral Reader, Writer;
    Family Of;
  } Pairs[] = {{"fread", "fwrite", Family::Stdio},
               {"fread_unlocked", "fwrite_unlocked", Family::Stdio},
               {"read", "write", Family::Posix},
               {"pread", "pwrite", Family::Posix},
               {"pread64", "pwrite64", Family::Posix},
               {"recv", "send", Family::Posix},
               {"_ZNSi4readEPcl", "_ZNSo5writeEPKcl", Family::Iostream}};
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return std::nullopt;
  const StringRef Name = Callee->getName();
  for (const auto &[Reader, Writer, Of] : Pairs)
    if (const FileTransfer Found(Call, Of, Name == Reader);
        (Name == Reader || Name == Writer) && Found.hasUsualTypes())
      return Found;
  return std::nullopt;
}

/// A C program may have a `send` of its own.
bool FileTransfer::hasUsualTypes() const {
  const auto IsInteger = [&](unsigned Index, unsigned Bits) {
    return Call.getArgOperand(Index)->getType()->isIntegerTy(Bits);
  };
  if (Call.arg_size() < 3 || !buffer()->getType()->isPointerTy() ||
      !IsInteger(2, 64))
    return false;
  return Of == Family::Iostream ||
         (Call.getType()->isIntegerTy(64) &&
          (Of == Family::Stdio ? IsInteger(1, 64) : IsInteger(0, 32)));
}

Value *FileTransfer::buffer() const {
  return Call.getArgOperand(Of == Family::Stdio ? 0 : 1);
}

Value *FileTransfer::emitSize(IRBuilderBase &Builder) const {
  Value *Count = Fills ? &Call : Call.getArgOperand(2);
  if (Of == Family::Stdio)
    return Builder.CreateMul(Count, Call.getArgOperand(1));
  if (!Fills)
    return Count;
  // With MSG_TRUNC, recv returns more than it has stored.
  if (Of == Family::Posix)
    return Builder.CreateBinaryIntrinsic(
        Intrinsic::umin, Call.getArgOperand(2),
        Builder.CreateBinaryIntrinsic(Intrinsic::smax, Count,
                                      Builder.getInt64(0)));
  // basic_istream's only member follows its pointer to the virtual table.
  return Builder.CreateLoad(
      Builder.getInt64Ty(),
      Builder.CreateConstGEP1_32(Builder.getPtrTy(), Call.getArgOperand(0), 1));
}

} // namespace cudasan
