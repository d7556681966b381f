// Turns the `print *` statements of device code into calls of printf.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Finish.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan::fortran {
namespace {

/// The text of one statement, as far as it has not been printed yet.
class Line {
public:
  /// \p Call is one of flang's library, and the statement's next.
  bool add(CallInst &Call) {
    StringRef Name = Call.getCalledOperand()->getName();
    Name.consume_front("_FortranAio");
    if (Last && Last->getParent() != Call.getParent())
      flush(Last);
    Last = &Call;
    if (Name == "EndIoStatement") {
      Format += "\n";
      flush(&Call);
      return true;
    }
    IRBuilder<> Builder(&Call);
    if (!Name.consume_front("Output"))
      return false;
    if (Values.size() + 2 > MostValues)
      flush(&Call);
    Value *Item = Call.getArgOperand(1);
    StringRef Text;
    if (Name == "Ascii" && getConstantStringInfo(Item, Text) &&
        match(Call.getArgOperand(2), Text.size())) {
      Format += " " + join(split(Text, '%'), "%%");
    } else if (Name == "Ascii" || Name == "Descriptor") {
      flush(&Call);
      const SmallVector<Value *> Given(drop_begin(Call.args()));
      Builder.CreateCall(
          Call.getModule()->getOrInsertFunction(
              ("__cudasan_cuf_print" + Name).str(),
              FunctionType::get(Builder.getVoidTy(),
                                Call.getFunctionType()->params().drop_front(),
                                false)),
          Given);
    } else if (Name == "Logical") {
      add(" %c", Builder.CreateSelect(Item, Builder.getInt32('T'),
                                      Builder.getInt32('F')));
    } else if (Name.starts_with("Integer")) {
      add(" %lld", Builder.CreateSExtOrTrunc(Item, Builder.getInt64Ty()));
    } else {
      const bool IsComplex = Name.starts_with("Complex");
      addReal(Builder, IsComplex ? " (" : " ", Item);
      if (IsComplex) {
        addReal(Builder, ",", Call.getArgOperand(2));
        Format += ")";
      }
    }
    return true;
  }

private:
  /// CUDA's limit for one printf.
  static constexpr size_t MostValues = 32;

  static bool match(const Value *Length, size_t Expected) {
    const auto *Known = dyn_cast<ConstantInt>(Length);
    return Known && Known->equalsInt(Expected);
  }

  void add(const std::string &Conversion, Value *Item) {
    Format += Conversion;
    Values.push_back(Item);
  }

  void addReal(IRBuilderBase &Builder, const std::string &Before, Value *Item) {
    add(Before + (Item->getType()->isFloatTy() ? "%#.7g" : "%#.16g"),
        Builder.CreateFPExt(Item, Builder.getDoubleTy()));
  }

  void flush(Instruction *Before) {
    if (Format.empty())
      return;
    Module &M = *Before->getModule();
    IRBuilder<> Builder(&Before->getFunction()->front().front());
    auto *Layout = StructType::get(
        M.getContext(),
        map_to_vector(Values, [](Value *Each) { return Each->getType(); }));
    Value *Buffer = Builder.CreateAlloca(Layout);
    Builder.SetInsertPoint(Before);
    for (const auto [Index, Each] : enumerate(Values))
      Builder.CreateStore(Each, Builder.CreateStructGEP(Layout, Buffer, Index));
    Builder.CreateCall(M.getOrInsertFunction("vprintf", Builder.getInt32Ty(),
                                             Builder.getPtrTy(),
                                             Builder.getPtrTy()),
                       {Builder.CreateGlobalString(Format, "format"), Buffer});
    Format.clear();
    Values.clear();
  }

  std::string Format;
  SmallVector<Value *> Values;
  CallInst *Last = nullptr;
};

/// A statement with other parts keeps its calls, and is then refused by name.
void lowerPrint(CallInst &Begin) {
  SmallVector<CallInst *> Parts;
  for (Instruction &I : instructions(*Begin.getFunction()))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && is_contained(Call->args(), &Begin))
      Parts.push_back(Call);
  Line Pending;
  for (CallInst *Each : Parts)
    if (!Pending.add(*Each))
      return;
  for (CallInst *Each : Parts) {
    // The end gives a status, and the others whether to go on.
    Each->replaceAllUsesWith(
        ConstantInt::get(Each->getType(), Each->getType()->isIntegerTy(1)));
    Each->eraseFromParent();
  }
  if (Begin.use_empty())
    Begin.eraseFromParent();
}

} // namespace

void lowerPrints(Module &M) {
  if (Function *Begin = M.getFunction("_FortranAioBeginExternalListOutput"))
    for (User *By : make_early_inc_range(Begin->users()))
      lowerPrint(*cast<CallInst>(By));
}

} // namespace cudasan::fortran
