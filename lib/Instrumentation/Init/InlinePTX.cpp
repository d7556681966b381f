// The steps for a statement of inline PTX.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "InlinePTX.h"

#include "PTX/Evaluator.h"
#include "Warps.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace cudasan {
namespace {

using abi::Operation;
using ptx::Operand;
using ptx::Statement;

const InlineAsm &asmOf(const CallInst &Call) {
  return *cast<InlineAsm>(Call.getCalledOperand());
}

/// None if it cannot be parsed, or may jump.
std::optional<std::vector<Statement>> straightBodyOf(const CallInst &Call) {
  auto Body = expectedToOptional(ptx::parse(asmOf(Call).getAsmString()));
  return Body && none_of(*Body,
                         [](const Statement &S) {
                           return S.Is == Statement::Kind::Label ||
                                  is_contained({"bra", "brx", "call"}, S.Name);
                         })
             ? Body
             : std::nullopt;
}

bool isWrite(const Statement &S) {
  return is_contained({"st", "atom", "red", "stmatrix", "multimem"}, S.Name) ||
         (S.Name == "cp" && !S.Operands.empty() &&
          S.Operands[0].Is == Operand::Kind::Address) ||
         (S.Name == "wmma" && S.has("store"));
}

bool isPlainStore(const Statement &S) {
  return S.Name == "st" && S.Operands.size() >= 2 && !S.has("async") &&
         !S.has("bulk") && !S.has("shared::cluster");
}

ArrayRef<Operand> elementsIn(const Operand &Op) {
  return Op.Is == Operand::Kind::Vector ? ArrayRef(Op.Parts) : Op;
}

/// The types among the modifiers: the result's first, and the operands' last.
SmallVector<StringRef, 2> typesOf(const Statement &S) {
  return SmallVector<StringRef, 2>(
      make_filter_range(S.Modifiers, ptx::bitsOfType));
}

bool isAtomic(const Statement &S) {
  return S.Name == "atom" || S.Name == "red";
}

bool isAtomicOfReals(const Statement &S) {
  const auto Types = typesOf(S);
  return isAtomic(S) && !Types.empty() && Types.back().contains('f');
}

bool isInteger(StringRef Type) {
  return Type.size() <= 3 && Type.find_first_of("usb") == 0;
}

class StatementFollower {
public:
  StatementFollower(CallInst &Call, ArrayRef<Statement> Body, Trail &Path,
                    AccessFollower &Accesses)
      : Call(Call), Body(Body), Path(Path), Accesses(Accesses), Builder(&Call),
        Values(Call, Body, Builder) {}

  void run() {
    Path.moveBefore(Call);
    readOperands();
    for (const Statement &S : Body) {
      if (S.Is == Statement::Kind::Register)
        Registers.erase({0, S.Name});
      if (S.Is == Statement::Kind::Instruction && !S.Operands.empty())
        follow(S);
      Values.step(S);
    }
    Shadows Results;
    for (const auto [Index, Number] : enumerate(Outputs)) {
      Type *Output = Call.getType()->isStructTy()
                         ? Call.getType()->getStructElementType(Index)
                         : Call.getType();
      const auto Parts = elementsOf(Output, Path.Layout);
      const Shadow Own = Registers[{Number, ""}];
      if (Parts.size() == 1)
        Results.push_back(Own);
      else if (!Parts.empty())
        append_range(Results,
                     Path.regroup({Own}, 64, Parts[0].Bits, Parts.size()));
    }
    Path.define(&Call, std::move(Results));
  }

private:
  /// An argument's number, or a register's name.
  using Key = std::pair<uint64_t, StringRef>;

  static std::optional<Key> keyOf(const Operand &Op) {
    if (Op.Is == Operand::Kind::Name)
      return Key(0, Op.Name);
    if (Op.Is == Operand::Kind::Argument && Op.Name.empty())
      return Key(Op.Value, "");
    return std::nullopt;
  }

  void readOperands() {
    unsigned Next = 0;
    for (const auto &[Number, Constraint] :
         enumerate(asmOf(Call).ParseConstraints())) {
      if (Constraint.Type == InlineAsm::isOutput && !Constraint.isIndirect)
        Outputs.push_back(Number);
      if (!Constraint.hasArg())
        continue;
      Value *Given = Call.getArgOperand(Next++);
      // An input that is tied to an output has that output's number as its
      // code.
      uint64_t Own = 0;
      if (StringRef(Constraint.Codes[0]).getAsInteger(10, Own))
        Own = Number;
      const auto Parts = elementsOf(Given->getType(), Path.Layout);
      if (Parts.empty() || Parts.size() * Parts[0].Bits > 64)
        continue;
      Registers[{Own, ""}] = Path.regroup(Path.shadowsOf(Given), Parts[0].Bits,
                                          Parts.size() * Parts[0].Bits, 1)[0];
      if (Parts.size() == 1)
        Inputs[Own] = Given;
    }
  }

  Shadow shadowOf(const Operand &Op) {
    if (const auto Own = keyOf(Op))
      return Registers[*Own];
    Shadows Parts;
    for (const Operand &Part : Op.Parts)
      Parts.push_back(shadowOf(Part));
    return Path.mix(Parts, 64);
  }
  Shadow source(const Statement &S, size_t Index) {
    return Index < S.Operands.size() ? shadowOf(S.Operands[Index]) : Clean;
  }
  Value *integer(const Statement &S, size_t Index, unsigned Bits) {
    return Index < S.Operands.size() ? Values.integer(S.Operands[Index], Bits)
                                     : nullptr;
  }

  /// Null if the statement always runs, and none if that is not known.
  std::optional<Value *> guardOf(const Statement &S) {
    Value *Runs = Values.runs(S);
    return !Runs ? std::nullopt
                 : std::optional(Runs == Builder.getTrue() ? nullptr : Runs);
  }

  void overwrite(const Operand &To, Shadow New) {
    if (const auto Own = keyOf(To)) {
      Registers[*Own] = New;
      if (Own->second.empty())
        Inputs.erase(Own->first);
    } else if (To.Is != Operand::Kind::Address) {
      for (const Operand &Part : To.Parts)
        overwrite(Part, Clean);
    }
  }

  void assign(const Statement &S, const Operand &To, Shadow New,
              unsigned Bits) {
    // Where a shuffle's predicate is false, the lane has read its own value. So
    // CUB's `@p add` has no other unwritten bits than if it always ran.
    if (S.Guard && InRange && keyOf(*S.Guard) == InRange)
      New = Path.mix({New, shadowOf(To)}, Bits);
    else if (S.Guard && keyOf(To) && (New || shadowOf(To)))
      New = Values.runs(S) ? Path.add({Operation::Select, Bits, New,
                                       shadowOf(To), Values.runs(S)})
                           : Clean;
    overwrite(To, New);
  }

  void follow(const Statement &S) {
    const auto Types = typesOf(S);
    if (any_of(S.Operands, [&](auto &Op) { return Values.isAddress(Op); }))
      return followAccess(S, Types);
    const Operand &To = S.Operands[0];
    if (Types.empty() || is_contained({"bar", "barrier", "nanosleep"}, S.Name))
      return S.has("red") ? overwrite(To, Clean) : void();
    if (S.has("sync"))
      return followWarp(S, Types);
    const unsigned Bits = S.Name == "setp" ? 1 : ptx::bitsOfType(Types[0]);
    if (Bits > 64)
      return overwrite(To, Clean);
    if (S.Name == "mov" && To.Is == Operand::Kind::Vector) {
      const unsigned Each = Bits / To.Parts.size();
      for (const auto &[Part, Own] :
           zip_equal(To.Parts,
                     Path.regroup({source(S, 1)}, Bits, Each, To.Parts.size())))
        assign(S, Part, Own, Each);
      return;
    }
    const unsigned Wide = S.has("wide") ? 2 * Bits : Bits;
    assign(S, To, compute(S, Types.back(), Wide), Wide);
  }

  Shadow compute(const Statement &S, StringRef Type, unsigned Bits) {
    if (S.Name == "mov" && S.Operands.size() == 2 &&
        S.Operands[1].Is == Operand::Kind::Vector) {
      Shadows Parts;
      for (const Operand &Part : S.Operands[1].Parts)
        Parts.push_back(shadowOf(Part));
      return Path.regroup(Parts, Bits / Parts.size(), Bits, 1)[0];
    }
    Shadows From;
    for (const size_t Index :
         seq<size_t>(1, std::max<size_t>(S.Operands.size(), 4)))
      From.push_back(source(S, Index));
    if (all_of(From, [](Shadow Each) { return Each == Clean; }))
      return Clean;
    if (S.Name == "mov" || S.Name == "cvta")
      return From[0];
    if (S.Name == "selp") {
      Value *Condition = integer(S, 3, 1);
      const Shadow Chosen =
          Condition
              ? Path.add({Operation::Select, Bits, From[0], From[1], Condition})
              : Clean;
      return Path.add({Operation::Decide, Bits, Chosen, From[2]});
    }
    if (S.Name == "cvt")
      return convert(S, Type, Bits, From);
    if (Type == "pred" || isInteger(Type))
      return computeInteger(S, Bits, From);
    if (!Type.ends_with("x2"))
      return Path.mix(From, Bits);
    Shadow Halves = Clean;
    if (Bits == 32)
      for (const Shadow Each : From)
        Halves =
            Each ? Path.add({Operation::MixHalves, 32, Each, Halves}) : Halves;
    return Halves;
  }

  Shadow convert(const Statement &S, StringRef Type, unsigned Bits,
                 ArrayRef<Shadow> From) {
    const StringRef Result = typesOf(S)[0];
    const unsigned Old = ptx::bitsOfType(Type), Half = Bits / 2;
    if (S.has("pack") || Type.contains("x4") || Result.contains("x4") ||
        Old > 64)
      return Clean;
    if (Result.ends_with("x2")) {
      // Of two numbers, the first goes into the upper half.
      const Shadows Pair =
          Type.ends_with("x2")
              ? Path.regroup(From.take_front(), Old, Old / 2, 2)
              : Shadows{From[1], From[0]};
      return Path.regroup({Path.mix(Pair[0], Half), Path.mix(Pair[1], Half)},
                          Half, Bits, 1)[0];
    }
    const Shadow Read = Path.truncated(From[0], Old);
    if (!isInteger(Type) || !isInteger(Result) || S.has("sat"))
      return Path.mix(Read, Bits);
    return Bits < Old              ? Path.truncated(Read, Bits)
           : Type.starts_with("s") ? Path.signExtended(Read, Old, Bits)
                                   : Read;
  }

  Shadow computeInteger(const Statement &S, unsigned Bits,
                        ArrayRef<Shadow> From) {
    const bool IsSigned = typesOf(S).back().starts_with("s");
    const unsigned Own = ptx::bitsOfType(typesOf(S).back());
    if (S.Name == "and" || S.Name == "or") {
      Value *X = integer(S, 1, Bits), *Y = integer(S, 2, Bits);
      return (X || !From[1]) && (Y || !From[0])
                 ? Path.add({S.Name == "and" ? Operation::And : Operation::Or,
                             Bits, From[0], From[1], X, Y})
                 : Clean;
    }
    if (S.Name == "xor" || S.Name == "not")
      return Path.add({Operation::Xor, Bits, From[0], From[1]});
    if (S.Name == "shl" || S.Name == "shr") {
      Value *Distance = integer(S, 2, 32);
      return Distance ? Path.add({S.Name == "shl" ? Operation::ShiftLeft
                                  : IsSigned      ? Operation::ShiftRightSigned
                                                  : Operation::ShiftRight,
                                  Bits, From[0], Clean, nullptr, Distance})
                      : Clean;
    }
    if (S.Name == "prmt") {
      Value *Selector = integer(S, 3, 32);
      return Selector && S.Modifiers.size() == 1
                 ? Path.add({Operation::Permute, 32, From[0], From[1], nullptr,
                             Selector})
                 : Clean;
    }
    if (S.Name == "bfe" || S.Name == "bfi")
      return field(S, Bits, From, IsSigned);
    if (is_contained({"add", "sub", "neg"}, S.Name))
      return Path.add({S.Name == "sub" ? Operation::Subtract : Operation::Add,
                       Bits, From[0], From[1]});
    if (S.Name == "lop3" || S.Name == "shf" || S.Name.starts_with("v"))
      return Clean;
    // Which bits matter to the rest is not worked out.
    Shadows Whole;
    for (const Shadow Each : From)
      Whole.push_back(Path.add({Operation::Count, Own, Each}));
    return Path.mix(Whole, Bits);
  }

  /// `bfe d, a, position, length` and `bfi d, a, b, position, length`.
  Shadow field(const Statement &S, unsigned Bits, ArrayRef<Shadow> From,
               bool IsSigned) {
    const size_t Last = S.Operands.size() - 1;
    auto *Position = dyn_cast_or_null<ConstantInt>(integer(S, Last - 1, 32));
    auto *Length = dyn_cast_or_null<ConstantInt>(integer(S, Last, 32));
    if (!Position || !Length || Length->isZero() ||
        Position->getZExtValue() + Length->getZExtValue() > Bits)
      return Clean;
    const unsigned Start = Position->getZExtValue(),
                   Width = Length->getZExtValue();
    if (S.Name == "bfi")
      return Path.join(
          Path.shift(Operation::ShiftLeft, Path.truncated(From[0], Width), Bits,
                     Start),
          Path.masked(From[1], Bits,
                      ~(maskTrailingOnes<uint64_t>(Width) << Start)),
          Bits);
    const Shadow Field = Path.truncated(
        Path.shift(Operation::ShiftRight, From[0], Bits, Start), Width);
    return IsSigned ? Path.signExtended(Field, Width, Bits) : Field;
  }

  void followWarp(const Statement &S, ArrayRef<StringRef> Types) {
    const Operand &To = S.Operands[0];
    SmallVector<StringRef> Words(S.Modifiers.begin(), S.Modifiers.end());
    Words.push_back(S.Name);
    // The runtime's own vote needs the same lanes, ahead of the statement.
    if (S.Guard || HasAccessed)
      return overwrite(To, Clean);
    Shadow Result = Clean;
    if (S.Name == "shfl")
      Result = addShuffle(Path, Words, source(S, 1), integer(S, 4, 32),
                          integer(S, 2, 32), integer(S, 3, 32));
    else if (S.Name == "vote" || S.Name == "redux")
      Result = addVote(Path, Words, source(S, 1), integer(S, 2, 32),
                       S.Name == "vote" ? integer(S, 1, 1) : nullptr);
    else if (formatOfProduct(Call) && S.Operands.size() == 4 &&
             elementsIn(S.Operands[3]).size() == elementsIn(To).size())
      return followProduct(S, std::max(ptx::bitsOfType(Types[0]), 32U));
    overwrite(To, Clean);
    if (To.Is == Operand::Kind::Pair)
      InRange = keyOf(To.Parts[1]);
    overwrite(To.Is == Operand::Kind::Pair ? To.Parts[0] : To, Result);
  }

  void followProduct(const Statement &S, unsigned Bits) {
    Shadows Sums;
    for (const Operand &Sum : elementsIn(S.Operands[3]))
      Sums.push_back(shadowOf(Sum));
    for (const auto &[To, Own] :
         zip_equal(elementsIn(S.Operands[0]),
                   addProduct(Path, {source(S, 1), source(S, 2)}, Sums, Bits)))
      overwrite(To, Own);
  }

  /// What the statement leaves in \p Op, if that is one of its outputs.
  Scalar resultIn(const Operand &Op) const {
    const auto *Output = find(Outputs, Op.Value);
    if (Op.Is != Operand::Kind::Argument || Output == Outputs.end() ||
        elementsOf(Call.getType(), Path.Layout).size() != Outputs.size())
      return {};
    return Scalar(&Call, Output - Outputs.begin());
  }

  void followAccess(const Statement &S, ArrayRef<StringRef> Types) {
    const Operand &Place =
        *find_if(S.Operands, [&](auto &Op) { return Values.isAddress(Op); });
    const auto Spaces = ptx::spacesOf(S);
    const std::optional<Value *> Guard = guardOf(S);
    Value *Pointer = Values.pointer(Place, Spaces.empty() ? 0 : Spaces[0]);
    const unsigned Bits = Types.empty() ? 0 : ptx::bitsOfType(Types.back());
    if (!HasAccessed && !S.Guard && Pointer && !S.Name.starts_with("prefetch"))
      Path.useAsAddress(shadowOf(Place));
    if (!Pointer || !Guard || !Bits || Bits > 64)
      return overwrite(S.Operands[0], Clean);
    if (S.has("global"))
      Pointer = Builder.CreateAddrSpaceCast(Pointer, Builder.getPtrTy(1));

    const bool Stores = isPlainStore(S), Loads = S.Name == "ld";
    const ArrayRef<Operand> Data = elementsIn(S.Operands[Stores]);
    SmallVector<Access, 4> Parts;
    for (const auto [Index, Op] : enumerate(Data)) {
      Scalar Known = resultIn(Op);
      if (Stores)
        Known = Op.Is == Operand::Kind::Argument ? Inputs.lookup(Op.Value)
                                                 : Values.integer(Op, Bits);
      // A byte is held in a wider register.
      if (Known && Bits > CHAR_BIT &&
          elementsOf(Known.Of->getType(), Path.Layout)[Known.Index].Bits !=
              Bits)
        Known = {};
      Parts.push_back({Pointer,
                       {Bits, Index * Bits / CHAR_BIT, false},
                       Align(bit_floor(Data.size() * Bits / CHAR_BIT)),
                       Known,
                       *Guard});
      if (Stores && !HasAccessed && Data.size() == 1)
        Accesses.prepareStore(Parts.back());
    }
    if (isAtomicOfReals(S) && !HasAccessed && !S.has("shared::cluster"))
      useTargets(S, Pointer, *Guard);
    if (!std::exchange(HasAccessed, true))
      Path.moveAfter(Call);

    for (const auto &[Op, Part] : zip_equal(Data, Parts))
      if (Stores)
        Accesses.store(Part, shadowOf(Op));
      else if (Loads && Op.Is != Operand::Kind::Sink)
        overwrite(Op, Accesses.load(Part, *Guard ? shadowOf(Op) : Clean));
      else if (S.Name == "ldmatrix" && Part.Data.Of == nullptr &&
               resultIn(Op) && !*Guard)
        overwrite(Op, Accesses.loadFragment(Pointer, resultIn(Op)));
      else
        overwrite(Op, Clean);
    if (isAtomic(S))
      followAtomic(S, Parts[0]);
  }

  /// Of `atom d, [a], b` or `red [a], b`, for each number of b.
  void useTargets(const Statement &S, Value *Pointer, Value *Guard) {
    const size_t Place = S.Name == "atom" ? 2 : 1;
    if (Place >= S.Operands.size())
      return;
    const ArrayRef<Operand> Addends = elementsIn(S.Operands[Place]);
    const StringRef Type = typesOf(S).back();
    const unsigned Bits = ptx::bitsOfType(Type);
    const unsigned Each = Type.ends_with("x2") ? Bits / 2 : Bits;
    const Align Alignment(bit_floor(Addends.size() * Bits / CHAR_BIT));
    for (const auto [Index, Op] : enumerate(Addends)) {
      Value *Addend = Values.integer(Op, Bits);
      for (unsigned Low = 0; Low < Bits; Low += Each) {
        const Element Part = {Each, (Index * Bits + Low) / CHAR_BIT, false};
        Accesses.useTarget(
            {Pointer, Part, Alignment, {}, Guard},
            Addend ? Builder.CreateTrunc(Builder.CreateLShr(Addend, Low),
                                         Builder.getIntNTy(Each))
                   : nullptr);
      }
    }
  }

  void followAtomic(const Statement &S, const Access &Made) {
    if (!Made.Guard)
      Path.use(shadowOf(S.Operands.back()), S.has("cas") || S.has("exch")
                                                ? Operation::UseIfComputed
                                                : Operation::Use);
    if (!isAtomicOfReals(S) && Made.Data && Outputs.size() == 1 &&
        !Made.Guard && &S == &Body.back())
      Accesses.update(Made.Pointer, &Call, Made.Part.Bits);
    // Only an update of some bits is likely to leave Poison as it was.
    else if (S.has("and") || S.has("or") || !Spaces::of(Made.Pointer).Global)
      Accesses.store({Made.Pointer, Made.Part, Made.Alignment, {}, Made.Guard},
                     Clean);
  }

  CallInst &Call;
  const ArrayRef<Statement> Body;
  Trail &Path;
  AccessFollower &Accesses;
  IRBuilder<> Builder;
  ptx::Evaluator Values;
  std::map<Key, Shadow> Registers;
  /// By their numbers, until they are overwritten.
  DenseMap<uint64_t, Value *> Inputs;
  SmallVector<uint64_t> Outputs;
  /// The predicate that the latest shuffle has set.
  std::optional<Key> InRange;
  /// From here on, steps come after the statement.
  bool HasAccessed = false;
};

} // namespace

void followInlinePTX(CallInst &Call, Trail &Path, AccessFollower &Accesses) {
  // The results of a warp group's product are not there until its wait.
  if (asmOf(Call).getAsmString().contains("wgmma"))
    return;
  if (const auto Body = straightBodyOf(Call))
    StatementFollower(Call, *Body, Path, Accesses).run();
}

BlockWrite mayWriteBlockMemory(const CallInst &Call) {
  const StringRef Text = asmOf(Call).getAsmString();
  if (!Text.contains('[') && !asmOf(Call).getConstraintString().contains("*m"))
    return BlockWrite::None;
  const auto Body = expectedToOptional(ptx::parse(Text));
  if (!Body)
    return BlockWrite::Unseen;
  BlockWrite Worst = BlockWrite::None;
  for (const Statement &S : make_filter_range(*Body, isWrite))
    if (S.Name == "cp" || !S.has("global"))
      // The evaluator knows the address and the guard of a lone instruction.
      Worst =
          std::max(Worst, Body->size() == 1 && (isPlainStore(S) || isAtomic(S))
                              ? BlockWrite::Followed
                              : BlockWrite::Unseen);
  return Worst;
}

bool mayWriteGlobalUnseen(const CallInst &Call) {
  if (!asmOf(Call).getAsmString().contains('['))
    return asmOf(Call).getConstraintString().contains("*m");
  const auto Body = expectedToOptional(ptx::parse(asmOf(Call).getAsmString()));
  const bool IsFollowed = straightBodyOf(Call).has_value();
  return !Body || any_of(*Body, [&](const Statement &S) {
    const auto Spaces = ptx::spacesOf(S);
    return isWrite(S) && (Spaces.empty() || !Spaces[0]) &&
           !(IsFollowed && (isPlainStore(S) || isAtomic(S)));
  });
}

int scopesOpenedBy(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isInlineAsm())
    return 0;
  // LLVM holds a brace that is meant as one in this form, or as it is.
  const StringRef Text = asmOf(*Call).getAsmString();
  return static_cast<int>(Text.count('{') + Text.count("$(")) -
         static_cast<int>(Text.count('}') + Text.count("$)"));
}

} // namespace cudasan
