// Keeps an instruction as it is, in one line of inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Instructions.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cudasan::ptx {
namespace {

/// Its result depends on its operands alone.
bool isPureOperation(const Statement &S) {
  return !S.has("cc") &&
         is_contained(
             {"abs",   "add",      "and",   "bfe",  "bfi",      "bfind",
              "bmsk",  "brev",     "clz",   "cnot", "copysign", "cos",
              "cvt",   "div",      "dp2a",  "dp4a", "ex2",      "fma",
              "fns",   "isspacep", "lg2",   "lop3", "mad",      "mad24",
              "max",   "min",      "mov",   "mul",  "mul24",    "neg",
              "not",   "or",       "popc",  "prmt", "rcp",      "rem",
              "rsqrt", "sad",      "selp",  "set",  "setp",     "shf",
              "shl",   "shr",      "sin",   "slct", "sqrt",     "sub",
              "szext", "tanh",     "testp", "xor"},
             S.Name);
}

/// It has to keep its place among its kind, but touches no memory.
bool isOfRegistersOnly(const Statement &S) {
  return isPureOperation(S) || S.has("cc") ||
         (S.Name == "wmma" && S.has("mma")) ||
         is_contained({"addc", "subc", "madc", "activemask", "elect", "match",
                       "mma", "movmatrix", "redux", "shfl", "vote"},
                      S.Name);
}

bool hasNoDestination(const Statement &S) {
  return S.Operands.empty() || S.Operands[0].Is == Operand::Kind::Address ||
         ((S.Name == "bar" || S.Name == "barrier") && !S.has("red")) ||
         S.Name == "nanosleep";
}

/// An instruction that is not known may read its first operand too.
bool onlyWritesDestination(const Statement &S) {
  return isOfRegistersOnly(S) ||
         is_contained({"atom", "bar", "barrier", "createpolicy", "cvta",
                       "getctarank", "ld", "ldmatrix", "ldu", "mapa",
                       "mbarrier", "suld", "tex", "tld4", "wmma"},
                      S.Name);
}

/// Whether its brackets hold addresses, and not handles of some kind.
bool hasPlainAddresses(const Statement &S) {
  return !S.has("tensor") &&
         is_contained({"atom", "cp", "ld", "ldmatrix", "ldu", "mbarrier", "red",
                       "st", "stmatrix", "wmma"},
                      S.Name);
}

class InlineWriter {
public:
  InlineWriter(const Statement &S, Frame &In)
      : S(S), In(In), Builder(In.Builder) {}

  void run() {
    // Pure operations can be made regardless, and their result chosen.
    IsPure = isPureOperation(S) && none_of(S.Operands, [&](const Operand &Op) {
               return Op.Is == Operand::Kind::Name &&
                      Op.Name.starts_with("%") &&
                      !In.findRegister(Op.Name.split('.').first);
             });
    Value *Guard = IsPure ? nullptr : std::exchange(In.Guard, nullptr);
    if (!hasNoDestination(S))
      findOutputs(S.Operands[0]);
    if (Guard)
      Text = "@" + input(Guard) + " ";
    writeInstruction();
    if (Guard || !onlyWritesDestination(S))
      for (const auto [Index, Output] : enumerate(Outputs)) {
        Inputs.push_back(load(*Output, OutputTypes[Index]));
        InputConstraints.push_back(utostr(Index));
      }
    if (!In.Known.hasFailed())
      emitCall();
  }

private:
  StringRef constraintOf(const Type &T) {
    const unsigned Bits = T.isPointerTy() ? 64 : T.getPrimitiveSizeInBits();
    if (T.isFloatingPointTy())
      return Bits == 32 ? "f" : "d";
    if (!is_contained({1U, 16U, 32U, 64U, 128U}, Bits))
      In.Known.fail("its " + S.Name + " instruction has an 8-bit register");
    return Bits == 1    ? "b"
           : Bits == 16 ? "h"
           : Bits == 32 ? "r"
           : Bits == 64 ? "l"
                        : "q";
  }

  /// Numbers that are computed with get a floating-point type, by which the
  /// checker of uninitialised values knows arithmetic from a copy.
  Type *typeFor(const AllocaInst &Register, bool IsResult) const {
    const unsigned Bits = Register.getAllocatedType()->getPrimitiveSizeInBits();
    const size_t Count = S.Modifiers.size();
    const StringRef Name =
        !IsPure || S.Name == "mov" || !Count ? ""
        : IsResult && Count > 1 && (S.Name == "cvt" || S.Name == "set")
            ? S.Modifiers[Count - 2]
            : S.Modifiers.back();
    if (Name == "f32" && Bits == 32)
      return Builder.getFloatTy();
    return Name == "f64" && Bits == 64 ? Builder.getDoubleTy()
                                       : Builder.getIntNTy(Bits);
  }

  void findOutputs(const Operand &Op) {
    if (AllocaInst *Register = In.registerOf(Op)) {
      Outputs.push_back(&Op);
      OutputTypes.push_back(typeFor(*Register, /*IsResult=*/true));
    } else if (Op.Is == Operand::Kind::Name &&
               In.findRegister(Op.Name.split('.').first)) {
      In.Known.fail("its " + S.Name + " instruction writes part of a register");
    }
    for (const Operand &Part : Op.Parts)
      findOutputs(Part);
  }

  Value *load(const Operand &Op, Type *As) {
    AllocaInst *Register = In.findRegister(Op.Name.split('.').first);
    return In.convert(
        Builder.CreateLoad(Register->getAllocatedType(), Register), As);
  }

  std::string input(Value *V) {
    Inputs.push_back(V);
    InputConstraints.push_back(constraintOf(*V->getType()).str());
    return "$" + utostr(Outputs.size() + Inputs.size() - 1);
  }

  void writeInstruction() {
    Text += S.Name;
    // The original was assembled without optimisation, which fuses nothing.
    if (In.Of.In->IsDebuggable && is_contained({"add", "sub", "mul"}, S.Name) &&
        (S.has("f32") || S.has("f64")) &&
        none_of(S.Modifiers, [](StringRef M) { return M.starts_with("r"); }))
      Text += ".rn";
    for (const StringRef Modifier : S.Modifiers) {
      if (Modifier == "const" || Modifier.starts_with("param") ||
          Modifier.contains('$'))
        In.Known.fail("it has the instruction " + S.Name + "." + Modifier);
      Text += ("." + Modifier).str();
    }
    for (const StringRef Modifier : S.Modifiers)
      if (is_contained({"global", "shared", "local"},
                       Modifier.split(':').first))
        Spaces.push_back(Modifier);
    Text += " " + list(S.Operands) + ";";
  }

  std::string list(ArrayRef<Operand> Operands) {
    SmallVector<std::string> Parts;
    for (const Operand &Op : Operands)
      Parts.push_back(text(Op));
    return join(Parts, ", ");
  }

  std::string text(const Operand &Op) {
    switch (Op.Is) {
    case Operand::Kind::Name:
      return name(Op);
    case Operand::Kind::Integer:
      return itostr(static_cast<int64_t>(Op.Value));
    case Operand::Kind::Float32:
      return "0f" + utohexstr(Op.Value, false, 8);
    case Operand::Kind::Float64:
      return "0d" + utohexstr(Op.Value, false, 16);
    case Operand::Kind::Vector:
      return "{" + list(Op.Parts) + "}";
    case Operand::Kind::Address:
      return "[" + address(Op) + "]" +
             (Op.Name.empty() ? "" : "." + Op.Name.str());
    case Operand::Kind::Pair:
    case Operand::Kind::Sum: {
      const std::string Left = text(Op.Parts[0]);
      return Left + (Op.Is == Operand::Kind::Pair ? "|" : Op.Name.str()) +
             text(Op.Parts[1]);
    }
    case Operand::Kind::Sink:
    case Operand::Kind::Argument:
      return "_";
    }
    llvm_unreachable("every kind has a case");
  }

  std::string name(const Operand &Op) {
    if (const auto *Output = find(Outputs, &Op); Output != Outputs.end())
      return "$" + utostr(Output - Outputs.begin());
    const auto [Whole, Selector] = Op.Name.split('.');
    if (AllocaInst *Register = In.findRegister(Whole))
      return (Op.Negated ? "!" : "") +
             input(load(Op, typeFor(*Register, false))) +
             (Selector.empty() ? "" : "." + Selector.str());
    if (Op.Name == "WARP_SZ" ||
        (Op.Name.starts_with("%") && !Op.Name.contains('$')))
      return Op.Name.str();
    // An address in shared memory suits a 32-bit instruction too.
    if (Value *Address = In.read(Op, S.has("u32") || S.has("b32") ? 32 : 64))
      return input(Address);
    In.Known.fail("it uses '" + Op.Name + "', which is not declared");
    return "";
  }

  /// The passes find an access's object from a pointer, so give them one.
  std::string address(const Operand &Op) {
    // A barrier that has no space of its own is in the destination's.
    const size_t Index = AddressCount++;
    const std::optional<unsigned> Space = addressSpaceOf(
        Spaces.empty() ? "" : Spaces[Index < Spaces.size() ? Index : 0]);
    const Operand &Place = Op.Parts[0];
    const bool HasOffset = Place.Is == Operand::Kind::Sum &&
                           Place.Name == "+" &&
                           Place.Parts[1].Is == Operand::Kind::Integer;
    Value *Pointer =
        Space && Op.Parts.size() == 1 && hasPlainAddresses(S)
            ? In.pointer(HasOffset ? Place.Parts[0] : Place, *Space)
            : nullptr;
    if (!Pointer)
      return list(Op.Parts);
    return input(Pointer) + (HasOffset ? "+" + text(Place.Parts[1]) : "");
  }

  void emitCall() {
    SmallVector<std::string> Constraints;
    for (const Type *Output : OutputTypes)
      Constraints.push_back("=" + constraintOf(*Output).str());
    append_range(Constraints, InputConstraints);
    if (!isOfRegistersOnly(S))
      Constraints.emplace_back("~{memory}");
    Type *Result = Outputs.empty() ? Builder.getVoidTy()
                   : Outputs.size() == 1
                       ? OutputTypes[0]
                       : StructType::get(Builder.getContext(), OutputTypes);
    const auto Types =
        map_to_vector(Inputs, [](Value *V) { return V->getType(); });
    CallInst *Call = Builder.CreateCall(
        InlineAsm::get(FunctionType::get(Result, Types, /*isVarArg=*/false),
                       Text, join(Constraints, ","),
                       /*hasSideEffects=*/!IsPure),
        Inputs);
    Call->setDoesNotThrow();
    if (IsPure)
      Call->setDoesNotAccessMemory();
    else
      Call->setConvergent();
    if (!IsPure && isOfRegistersOnly(S))
      Call->setOnlyAccessesInaccessibleMemory();
    if (isOfRegistersOnly(S))
      Call->addFnAttr(Attribute::WillReturn);
    for (const auto [Index, Output] : enumerate(Outputs))
      In.write(*Output, Outputs.size() == 1
                            ? Call
                            : Builder.CreateExtractValue(Call, Index));
  }

  const Statement &S;
  Frame &In;
  IRBuilderBase &Builder;
  bool IsPure = false;
  std::string Text;
  SmallVector<const Operand *> Outputs;
  SmallVector<Type *> OutputTypes;
  SmallVector<Value *> Inputs;
  SmallVector<std::string> InputConstraints;
  SmallVector<StringRef, 2> Spaces;
  size_t AddressCount = 0;
};

} // namespace

void liftAsInlinePTX(const Statement &S, Frame &In) {
  InlineWriter(S, In).run();
}

} // namespace cudasan::ptx
