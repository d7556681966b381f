// Leaves to the host what a kernel's arguments decide about its arrays.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A value is called uniform here if it is computed from the arguments alone, so
// that the host can compute it too.

#include "ArrayProofs.h"

#include "Analysis/Guards.h"
#include "Analysis/LinearForm.h"
#include "Instrumentation/Core/BoundedEntry.h"
#include "PTX/Attributes.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cudasan {
namespace {

constexpr StringLiteral NarrowAttribute = "cudasan-narrow-bounds";

class ArrayProver {
  using Step = GuardBuilder::Step;
  using Term = LinearForm::Term;
  using Op = abi::GuardOp;

public:
  ArrayProver(BoundedEntry &Entry, const ModuleState &State)
      : Entry(Entry), State(State), Values(Entry.function()),
        Builder(Values.Builder) {}

  void run() {
    // The host evaluates every step at each launch. Later checks just stay.
    constexpr size_t EnoughSteps = 640;
    SmallVector<Marker> Narrow, Proven;
    SmallVector<Marker, 0> Markers = Marker::allIn(Entry.function());
    erase_if(Markers, [](Marker M) { return M.recovers(); });
    for (const Marker M : Markers)
      if (isSubscript(M))
        addSubscript(M);
    if (Indices.empty())
      return;

    Step All = GuardBuilder::True;
    for (const Marker M : Markers) {
      if (Builder.size() > EnoughSteps)
        break;
      const Step Holds = isSubscript(M)    ? boundsAreNarrow(M)
                         : M.isCondition() ? isAligned(M)
                                           : isInAllocation(M);
      if (Holds == GuardBuilder::Unknown)
        continue;
      All = Builder.both(All, Holds);
      (isSubscript(M) ? Narrow : Proven).push_back(M);
    }
    std::optional<Guard> Steps = Builder.finish(All, abi::MostProofSteps);
    if (!Steps)
      return;
    Entry.assume(std::move(*Steps));
    for (const Marker M : Narrow)
      M.call().addFnAttr(
          Attribute::get(M.call().getContext(), NarrowAttribute));
    for (Marker M : Proven)
      M.erase();
  }

private:
  /// A subscript without its uniform terms: `i` for both `i - 1` and `i + n`.
  struct Index {
    LinearForm Form;
    /// Each with the uniform terms that it adds.
    SmallVector<std::pair<Marker, LinearForm>> Checks;
  };

  /// An offset of Start + the sum of each index times its stride.
  struct Offset {
    Step Start;
    SmallMapVector<const Index *, Step, 4> Strides;
  };

  bool isSubscript(Marker M) const {
    return M.isCondition() && State.Accesses[M.access()].IsOfView;
  }

  bool isUniform(Value *V) {
    if (const auto Known = IsUniform.find(V); Known != IsUniform.end())
      return Known->second;
    auto *Load = dyn_cast<LoadInst>(V);
    const bool Result =
        (isa<ConstantInt, Argument>(V) || (Load && memberReadBy(*Load)) ||
         (isa<CastInst, BinaryOperator, ICmpInst, SelectInst, FreezeInst,
              MinMaxIntrinsic>(V) &&
          all_of(cast<User>(V)->operands(),
                 [&](Value *From) {
                   return isa<Function>(From) || isUniform(From);
                 }))) &&
        valueOf(V) != GuardBuilder::Unknown;
    return IsUniform[V] = Result;
  }

  Step valueOf(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    return Values.valueOf(V, I ? *I->getParent()
                               : Entry.function().getEntryBlock());
  }
  Step number(uint64_t V) { return Builder.constant(V, 64); }
  Step plus(Step A, Step B) {
    return A == number(0)   ? B
           : B == number(0) ? A
                            : Builder.binary(Op::Add, A, B);
  }
  Step minus(Step A, Step B) {
    return B == number(0) ? A : Builder.binary(Op::Sub, A, B);
  }
  Step times(Step A, Step B) {
    return A == number(1)   ? B
           : B == number(1) ? A
                            : Builder.binary(Op::Mul, A, B);
  }
  Step isBelow(Step A, Step B) {
    return Builder.compare(CmpInst::ICMP_ULT, A, B);
  }
  /// Whether -Limit <= V < Limit.
  Step isWithin(Step V, uint64_t Limit) {
    return isBelow(plus(V, number(Limit)), number(2 * Limit));
  }

  /// Splits \p V into the terms that are not uniform, and the rest.
  std::pair<LinearForm, LinearForm> split(Value *V) {
    LinearForm Varying,
        Uniform = LinearForm::of(V, Entry.function().getDataLayout());
    for (const Term &T : std::exchange(Uniform.Terms, {}))
      (isUniform(T.Leaf) ? Uniform : Varying).Terms.push_back(T);
    return {Varying, Uniform};
  }

  Step valueOf(const LinearForm &Uniform) {
    Step Sum = number(0);
    for (const Term &T : Uniform.Terms) {
      const Op Widen = T.Widening == LinearForm::Extension::Signed
                           ? Op::SignExtend
                           : Op::Resize;
      Sum = plus(Sum, times(Builder.cast(Widen, valueOf(T.Leaf), 64),
                            number(T.Scale)));
    }
    return plus(Sum, number(Uniform.Constant));
  }

  /// For a term that is a product with a uniform factor: the other factor, and
  /// all that multiplies it.
  std::optional<std::pair<Value *, Step>> asProduct(const Term &T) {
    Value *Varying = nullptr, *Uniform = nullptr;
    if (T.Widening != LinearForm::Extension::None ||
        !match(T.Leaf, m_Mul(m_Value(Varying), m_Value(Uniform))))
      return std::nullopt;
    if (isUniform(Varying))
      std::swap(Varying, Uniform);
    if (!isUniform(Uniform))
      return std::nullopt;
    return std::pair(Varying, times(valueOf(Uniform), number(T.Scale)));
  }

  /// The last upper bound of an assumed size is a huge constant.
  bool hasUsableBounds(Marker Subscript) {
    const Origin Valid = Subscript.origin();
    auto *Fixed = dyn_cast<ConstantInt>(Valid.End);
    return isUniform(Valid.Begin) && isUniform(Valid.End) &&
           (!Fixed || isInt<31>(Fixed->getSExtValue()));
  }

  void addSubscript(Marker M) {
    auto [Varying, Uniform] = split(M.position());
    if (Varying.Terms.empty() || M.constantSize() != 1)
      return;
    auto *Known = find_if(Indices, [&, &Varying = Varying](const Index &Each) {
      return Each.Form.hasSameTerms(Varying);
    });
    if (Known == Indices.end())
      Known = &Indices.emplace_back(Index{Varying, {}});
    Known->Checks.emplace_back(M, Uniform);
  }

  Step boundsAreNarrow(Marker Subscript) {
    if (!hasUsableBounds(Subscript))
      return GuardBuilder::Unknown;
    constexpr uint64_t Limit = uint64_t{1} << 31;
    const Step Begin = valueOf(Subscript.origin().Begin),
               End = valueOf(Subscript.origin().End);
    return Builder.both(Builder.both(isWithin(Begin, Limit - NarrowMargin),
                                     isWithin(End, Limit - NarrowMargin)),
                        isBelow(minus(End, Begin), number(Limit)));
  }

  /// That each term of the address is a multiple of the alignment.
  Step isAligned(Marker M) {
    Value *Address = nullptr;
    uint64_t Mask = 0;
    if (!match(M.origin().Begin, m_Zero()) || !match(M.origin().End, m_One()) ||
        !match(M.position(), m_And(m_Value(Address), m_ConstantInt(Mask))) ||
        !isMask_64(Mask))
      return GuardBuilder::Unknown;
    const auto [Varying, Uniform] = split(Address);
    Step Bits = valueOf(Uniform);
    for (const Term &T : Varying.Terms) {
      const auto Product = asProduct(T);
      if (Product)
        Bits = Builder.binary(Op::Or, Bits, Product->second);
      else if (T.Scale & Mask)
        return GuardBuilder::Unknown;
    }
    return Builder.compare(CmpInst::ICMP_EQ,
                           Builder.binary(Op::And, Bits, number(Mask)),
                           number(0));
  }

  bool isPassedBefore(Marker Check, Marker Access) const {
    return Values.dominators().dominates(&Check.call(), &Access.call());
  }

  /// Those that are checked before \p Access, in the order in which to look for
  /// them in its address: `i + j` before `i`, and else the last checked first.
  /// That is the access's own, where a kernel has both `i` and `2 * i`.
  SmallVector<const Index *> indicesAt(Marker Access) const {
    SmallVector<std::pair<const Index *, const CallInst *>> Found;
    for (const Index &Each : Indices)
      for (const Marker Check : reverse(make_first_range(Each.Checks)))
        if (isPassedBefore(Check, Access)) {
          Found.emplace_back(&Each, &Check.call());
          break;
        }
    sort(Found, [&](const auto &A, const auto &B) {
      const size_t OfA = A.first->Form.Terms.size(),
                   OfB = B.first->Form.Terms.size();
      return OfA != OfB ? OfA > OfB
                        : Values.dominators().dominates(B.second, A.second);
    });
    return to_vector(make_first_range(Found));
  }

  /// If \p From has a positive multiple of \p Part's terms, removes them and
  /// returns it.
  static std::optional<int64_t> takeMultiple(LinearForm &From,
                                             const LinearForm &Part) {
    const Term &First = Part.Terms.front();
    const auto *Match = find_if(From.Terms, [&](const Term &T) {
      return T.Leaf == First.Leaf && T.Widening == First.Widening;
    });
    if (Match == From.Terms.end() || !isInt<48>(Match->Scale))
      return std::nullopt;
    const int64_t Multiple = int64_t(Match->Scale) / int64_t(First.Scale);
    if (Multiple <= 0)
      return std::nullopt;
    LinearForm Rest = From;
    for (Term T : Part.Terms) {
      T.Scale *= Multiple;
      const auto *Found = find(Rest.Terms, T);
      if (Found == Rest.Terms.end())
        return std::nullopt;
      Rest.Terms.erase(Found);
    }
    From = Rest;
    return Multiple;
  }

  /// Adds \p V times \p Factor to \p Sum. Fails unless all that varies in it is
  /// an index that has been checked before \p Access.
  bool accumulate(Offset &Sum, Value *V, Step Factor, Marker Access) {
    auto [Varying, Uniform] = split(V);
    Sum.Start = plus(Sum.Start, times(valueOf(Uniform), Factor));
    for (const Index *Each : indicesAt(Access))
      if (const auto Multiple = takeMultiple(Varying, Each->Form)) {
        Step &Stride = Sum.Strides.try_emplace(Each, number(0)).first->second;
        Stride = plus(Stride, times(number(*Multiple), Factor));
      }
    return all_of(Varying.Terms, [&](const Term &T) {
      const auto Product = asProduct(T);
      return Product && accumulate(Sum, Product->first,
                                   times(Product->second, Factor), Access);
    });
  }

  /// The values [Begin, End) of \p Of that pass all checks before \p Access.
  std::optional<std::pair<Step, Step>> rangeAt(const Index &Of, Marker Access) {
    std::optional<std::pair<Step, Step>> Range;
    const auto IsLess = [&](Step A, Step B) {
      return Builder.compare(CmpInst::ICMP_SLT, A, B);
    };
    for (const auto &[Check, Added] : Of.Checks) {
      if (!isPassedBefore(Check, Access))
        continue;
      // Another array's bounds say nothing of how large an assumed size is.
      if (!hasUsableBounds(Check))
        return std::nullopt;
      Step Begin = minus(valueOf(Check.origin().Begin), valueOf(Added)),
           End = minus(valueOf(Check.origin().End), valueOf(Added));
      if (Range) {
        Begin =
            Builder.select(IsLess(Begin, Range->first), Range->first, Begin);
        End = Builder.select(IsLess(End, Range->second), End, Range->second);
      }
      Range = {Begin, End};
    }
    return Range;
  }

  /// That the access is in bounds for all valid values of its indices.
  Step isInAllocation(Marker M) {
    const Origin Object = M.origin();
    const std::optional<int64_t> Size = M.constantSize();
    if (!Size || *Size <= 0 || !Entry.hasBoundsOf(Object) ||
        !Values.dominators().isReachableFromEntry(M.call().getParent()))
      return GuardBuilder::Unknown;
    const Step Root = valueOf(Object.Root);
    Offset At = {minus(number(0), Root), {}};
    if (!accumulate(At, M.position(), number(1), M) || At.Strides.empty())
      return GuardBuilder::Unknown;

    // Counts and strides are held to 32 bits, so no product overflows. Each is
    // then taken from the room that is left, so no sum does either.
    constexpr uint64_t Half = uint64_t{1} << 31;
    Step Room = minus(valueOf(Object.End), Root);
    Step Fits = GuardBuilder::True, IsNeverMade = GuardBuilder::Unknown;
    const auto Take = [&](Step Bytes) {
      Fits = Builder.both(Fits, Builder.negate(isBelow(Room, Bytes)));
      Room = minus(Room, Bytes);
    };
    Take(number(*Size));
    for (const auto &[Of, Stride] : At.Strides) {
      const auto Range = rangeAt(*Of, M);
      if (!Range)
        return GuardBuilder::Unknown;
      const auto [Begin, End] = *Range;
      // An array that is not allocated has no valid subscripts.
      IsNeverMade = Builder.either(
          IsNeverMade, Builder.compare(CmpInst::ICMP_SGE, Begin, End));
      for (const Step IsSmall : {isWithin(Begin, Half), isWithin(End, Half),
                                 isBelow(Stride, number(2 * Half))})
        Fits = Builder.both(Fits, IsSmall);
      Take(times(minus(minus(End, Begin), number(1)), Stride));
      At.Start = plus(At.Start, times(Begin, Stride));
    }
    Take(At.Start);
    return Fits == GuardBuilder::Unknown ? Fits
                                         : Builder.either(IsNeverMade, Fits);
  }

  BoundedEntry &Entry;
  const ModuleState &State;
  Guards Values;
  GuardBuilder &Builder;
  DenseMap<Value *, bool> IsUniform;
  SmallVector<Index, 4> Indices;
};

} // namespace

bool hasArrayProofs(const BoundedEntry &Entry) {
  // In C++, `p[i]` may follow `view(i)`, though p is shorter than the view.
  return Entry.isWhole() &&
         Entry.function().hasFnAttribute(ptx::ArraysAttribute);
}

void proveArrays(BoundedEntry &Entry, const ModuleState &State) {
  if (hasArrayProofs(Entry))
    ArrayProver(Entry, State).run();
}

bool hasNarrowBounds(Marker Subscript) {
  return Subscript.call().hasFnAttr(NarrowAttribute);
}

} // namespace cudasan
