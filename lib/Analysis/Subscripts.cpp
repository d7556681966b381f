// The array subscripts that lead to an access, in code as Clang emits it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Subscripts.h"

#include "StaticObject.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace cudasan {
namespace {

bool isZero(const Value *Index) {
  auto *Number = dyn_cast<ConstantInt>(Index);
  return Number && Number->isZero();
}

/// Clang may fill a struct up with bytes after its last member.
bool isLastMember(StructType &Struct, unsigned Member,
                  const DataLayout &Layout) {
  const ArrayRef<Type *> Later = Struct.elements().drop_front(Member + 1);
  if (Later.size() != 1)
    return Later.empty();
  const StructLayout &Members = *Layout.getStructLayout(&Struct);
  return (Later[0]->isArrayTy() ? Later[0]->getArrayElementType() : Later[0])
             ->isIntegerTy(8) &&
         Members.getElementOffset(Member + 1) +
                 Layout.getTypeAllocSize(Later[0]) ==
             Members.getSizeInBytes();
}

/// Clang numbers the members that a function names more than once.
StringRef memberName(const Value &Address) {
  const StringRef Name = Address.getName(), Stem = Name.rtrim("0123456789");
  auto *Step = dyn_cast<Instruction>(&Address);
  return Step && Stem != Name &&
                 Step->getFunction()->getValueSymbolTable()->lookup(Stem)
             ? Stem
             : Name;
}

std::string nameOf(Value *Base, const DataLayout &Layout) {
  if (const auto Object = StaticObject::behind(Base, Layout))
    return Object->name();
  auto *Load = dyn_cast<LoadInst>(Base);
  if (!Load)
    return "";
  if (isa<GetElementPtrInst>(Load->getPointerOperand()))
    return Load->getPointerOperand()->getName().starts_with("arrayidx")
               ? ""
               : memberName(*Load->getPointerOperand()).str();
  const std::string Variable = nameOf(Load->getPointerOperand(), Layout);
  return Variable == "this" ? "" : Variable;
}

Type *declaredType(const Value &Base) {
  if (auto *Global = dyn_cast<GlobalVariable>(&Base))
    return Global->getValueType();
  if (auto *Local = dyn_cast<AllocaInst>(&Base))
    return Local->getAllocatedType();
  auto *Parameter = dyn_cast<Argument>(&Base);
  return Parameter && Parameter->hasByValAttr() ? Parameter->getParamByValType()
                                                : nullptr;
}

class PathWalker {
public:
  explicit PathWalker(const MemoryAccess &Access)
      : Access(Access), Layout(Access.At->getDataLayout()),
        Object(StaticObject::behind(Access.Pointer, Layout)),
        Name(nameOf(stripOffsets(Access.Pointer), Layout)),
        MayExtend(!Object || !Object->fixedSize()) {}

  SubscriptPath run() {
    SmallVector<GEPOperator *> Steps;
    const Value *Base = stripOffsets(Access.Pointer);
    for (Value *V = Access.Pointer; V != Base; V = cast<User>(V)->getOperand(0))
      if (auto *Step = dyn_cast<GEPOperator>(V))
        Steps.push_back(Step);
    Type *Reached = declaredType(*Base);
    for (GEPOperator *Step : reverse(Steps)) {
      // What a cast or a union lays over other memory may be longer than its
      // type.
      if (Reached && !descend(Reached, Step->getSourceElementType()))
        MayExtend = true;
      walk(*Step);
      Reached = Step->getResultElementType();
    }
    Path.ProvesAccess =
        IsBounded && Object && Object->fixedSize() &&
        Object->alignment() >= Access.Alignment &&
        SaturatingAdd(Farthest,
                      cast<ConstantInt>(Access.Size)->getZExtValue()) <=
            *Object->fixedSize();
    return std::move(Path);
  }

private:
  /// Clang leaves a constant address's steps to first elements out.
  bool descend(Type *From, Type *To) {
    unsigned Entered = Dimension;
    bool IsInMember = false;
    for (; From != To; From = From->getContainedType(0)) {
      auto *Struct = dyn_cast<StructType>(From);
      if (!From->isAggregateType() || !From->getNumContainedTypes() ||
          (Struct && Struct->hasName() &&
           Struct->getName().starts_with("union.")))
        return false;
      Entered = From->isArrayTy() ? Entered + 1 : 0;
      IsInMember |= From->isStructTy();
    }
    Dimension = Entered;
    IsNamed &= !IsInMember;
    return true;
  }

  void walk(GEPOperator &Step) {
    Type *Outer = nullptr;
    for (auto Next = gep_type_begin(Step); Next != gep_type_end(Step);
         Outer = (Next++).getIndexedType()) {
      Value *Index = Next.getOperand();
      if (!Outer)
        offsetBy(Index, Step);
      else if (auto *Struct = dyn_cast<StructType>(Outer))
        enterMember(*Struct, cast<ConstantInt>(Index)->getZExtValue(), Step);
      else if (Outer->isArrayTy() && !Step.getName().starts_with("arraydecay"))
        enterElement(Index, Outer->getArrayNumElements(),
                     Next.getSequentialElementStride(Layout));
      else
        IsBounded &= isZero(Index);
    }
  }

  void offsetBy(Value *Index, GEPOperator &Step) {
    // `rows[i][j]` on a pointer has had its first subscript.
    Dimension +=
        Step.getNumIndices() == 1 && Step.getSourceElementType()->isArrayTy();
    if (isZero(Index))
      return;
    Path.Subscripts.clear();
    IsBounded = false;
    // The elements of an array have one size.
    MayExtend = Step.getSourceElementType()->isIntegerTy(8);
  }

  void enterMember(StructType &Struct, unsigned Member, GEPOperator &Step) {
    MayExtend &= isLastMember(Struct, Member, Layout);
    HasMember = true;
    Dimension = 0;
    reach(Layout.getStructLayout(&Struct)->getElementOffset(Member), 1);
    // A constant has no name.
    IsNamed = Step.hasName();
    if (IsNamed)
      Name += (Name.empty() ? "" : ".") + memberName(Step).str();
  }

  void enterElement(Value *Index, uint64_t Extent, uint64_t Stride) {
    ++Dimension;
    // Behind a pointer any array may be a last member: those of a union have no
    // step of their own.
    const bool IsFlexible =
        !Extent || (MayExtend && (Extent == 1 || !Object || HasMember));
    MayExtend = false;
    auto *Fixed = dyn_cast<ConstantInt>(Index);
    if (Fixed && Fixed->getValue().ult(Extent))
      return reach(Stride, Fixed->getZExtValue());
    if (IsFlexible) {
      IsBounded = false;
      return;
    }
    reach(Stride, Extent - 1);
    Path.Subscripts.push_back(
        {Index, Extent, Dimension,
         Name.empty() ? "an array"
                      : (IsNamed ? "'" : "an array in '") + Name + "'"});
  }

  void reach(uint64_t Stride, uint64_t Count) {
    Farthest = SaturatingMultiplyAdd(Stride, Count, Farthest);
    IsBounded &= isAligned(Access.Alignment, Stride);
  }

  const MemoryAccess &Access;
  const DataLayout &Layout;
  const std::optional<StaticObject> Object;
  std::string Name;
  bool IsNamed = true;
  bool HasMember = false;
  /// Whether more memory than the type declares may follow this place.
  bool MayExtend;
  unsigned Dimension = 0;
  bool IsBounded = true;
  uint64_t Farthest = 0;
  SubscriptPath Path;
};

/// Before optimisation an argument is copied to a variable, and read from
/// there.
bool isCopyOf(Value *V, const Argument &Arg) {
  auto *Load = dyn_cast<LoadInst>(V);
  if (!Load || !isa<AllocaInst>(Load->getPointerOperand()))
    return V == &Arg;
  return all_of(Load->getPointerOperand()->users(), [&](User *By) {
    auto *Store = dyn_cast<StoreInst>(By);
    return Store ? Store->getValueOperand() == &Arg : isa<LoadInst>(By);
  });
}

/// Device code's memcpy and memset are functions of Clang's headers.
std::optional<MemoryAccess> accessOfLibraryCopy(CallBase &Call, Argument &Arg) {
  if (!is_contained({"_ZL6memcpyPvPKvm", "_ZL6memsetPvim"},
                    Arg.getParent()->getName()))
    return std::nullopt;
  return MemoryAccess{&Call,
                      Arg.getArgNo() ? AccessKind::Read : AccessKind::Write,
                      &Arg, Call.getArgOperand(2)};
}

/// The first access of the function's first block to what \p Arg points at.
std::optional<MemoryAccess> certainAccess(Argument &Arg, unsigned Depth) {
  Function &F = *Arg.getParent();
  if (F.isDeclaration() || !Depth || !Arg.getType()->isPointerTy() ||
      Arg.hasByValAttr())
    return std::nullopt;
  auto IsArg = [&](Value *Pointer) {
    return isCopyOf(Pointer->stripPointerCasts(), Arg);
  };
  for (Instruction &I : F.getEntryBlock()) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (Function *Callee = Call ? Call->getCalledFunction() : nullptr)
      for (Argument &Inner : Callee->args())
        if (IsArg(Call->getArgOperand(Inner.getArgNo())))
          if (const auto Found = certainAccess(Inner, Depth - 1))
            return Found;
    if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I) &&
        IsArg(I.getOperand(isa<StoreInst>(I))))
      return MemoryAccess{
          &I, isa<LoadInst>(I) ? AccessKind::Read : AccessKind::Write, &Arg,
          ConstantInt::get(
              Type::getInt64Ty(F.getContext()),
              F.getDataLayout().getTypeStoreSize(I.getAccessType()))};
  }
  return std::nullopt;
}

} // namespace

SubscriptPath subscriptsOf(const MemoryAccess &Access) {
  // An access that may be empty may lie anywhere.
  if (!isa<ConstantInt>(Access.Size) || isZero(Access.Size))
    return {};
  return PathWalker(Access).run();
}

SmallVector<MemoryAccess, 0> accessesByCallees(Function &F) {
  SmallVector<MemoryAccess, 0> Found;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (Function *Callee = Call ? Call->getCalledFunction() : nullptr)
      for (Argument &Arg : Callee->args())
        if (Value *Passed = Call->getArgOperand(Arg.getArgNo());
            isa<GEPOperator>(Passed)) {
          std::optional<MemoryAccess> Inner = accessOfLibraryCopy(*Call, Arg);
          if (!Inner)
            Inner = certainAccess(Arg, /*Depth=*/4);
          if (Inner)
            Found.push_back({Call, Inner->Kind, Passed, Inner->Size});
        }
  }
  return Found;
}

} // namespace cudasan
