// Gives the variables and functions of linked PTX modules their IR, as they are
// met.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Symbols.h"

#include "Frame.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace cudasan::ptx {
namespace {

/// Strings and the maths library's tables. Nothing writes them, and the driver
/// need not know their names, so a lifted kernel gets copies.
bool isCompilersConstant(const Variable &V) {
  return any_of(ArrayRef<StringRef>{"$str", "_$_str", "__unnamed_", "__cudart_",
                                    "__const_$_", "assertMessage_",
                                    "assertFile_", "assertFunc_",
                                    "printfFormat_", "printfPrefix_"},
                [&](StringRef Prefix) { return V.Name.starts_with(Prefix); });
}

/// The types under which the sanitizer's passes know the driver's functions.
FunctionType *typeOfDriverFunction(StringRef Name, LLVMContext &Context) {
  Type *Pointer = PointerType::getUnqual(Context),
       *Void = Type::getVoidTy(Context), *Int = Type::getInt32Ty(Context),
       *Size = Type::getInt64Ty(Context);
  auto Of = [](Type *Result, ArrayRef<Type *> Parameters) {
    return FunctionType::get(Result, Parameters, /*isVarArg=*/false);
  };
  return StringSwitch<FunctionType *>(Name)
      .Case("vprintf", Of(Int, {Pointer, Pointer}))
      .Case("malloc", Of(Pointer, Size))
      .Case("free", Of(Void, Pointer))
      .Case("__assertfail", Of(Void, {Pointer, Pointer, Int, Pointer, Size}))
      .Default(nullptr);
}

FunctionType *typeOf(const Routine &F, LLVMContext &Context) {
  SmallVector<Type *> Parameters;
  for (const Variable &V : F.Parameters)
    Parameters.push_back(isAggregate(V) || (V.IsPointer && V.size() == 8)
                             ? PointerType::getUnqual(Context)
                             : typeOf(V, Context));
  return FunctionType::get(F.Result ? typeOf(*F.Result, Context)
                                    : Type::getVoidTy(Context),
                           Parameters, /*isVarArg=*/false);
}

void copyLaunchDirectives(const Routine &From, Function &To) {
  for (const auto &[Word, Numbers] : From.Directives) {
    const StringRef Name = StringSwitch<StringRef>(Word)
                               .Cases({"maxntid", "reqntid", "maxnreg",
                                       "maxclusterrank", "blocksareclusters"},
                                      Word)
                               .Case("minnctapersm", "minctasm")
                               .Case("reqnctapercluster", "cluster_dim")
                               .Default("");
    if (!Name.empty() && Numbers.empty() == (Word == "blocksareclusters"))
      To.addFnAttr(
          ("nvvm." + Name).str(),
          join(map_range(
                   ArrayRef(Numbers).take_front(
                       Word.contains("ntid") || Name == "cluster_dim" ? 3 : 1),
                   [](unsigned N) { return utostr(N); }),
               ","));
    // The back end's way to say that the launch gives the cluster's shape.
    if (Word == "explicitcluster" && !To.hasFnAttribute("nvvm.cluster_dim"))
      To.addFnAttr("nvvm.cluster_dim", "0,0,0");
  }
}

} // namespace

std::optional<unsigned> addressSpaceOf(StringRef Space) {
  return StringSwitch<std::optional<unsigned>>(Space)
      .Cases({"", "global", "const"}, ADDRESS_SPACE_GENERIC)
      .Cases({"shared", "shared::cta"}, ADDRESS_SPACE_SHARED)
      .Case("local", ADDRESS_SPACE_LOCAL)
      .Default(std::nullopt);
}

bool isAggregate(const Variable &V) {
  return V.IsArray || V.Alignment > V.size() || V.size() > sizeof(uint64_t);
}

Type *typeOf(const Variable &V, LLVMContext &Context) {
  if (!isAggregate(V))
    return IntegerType::get(Context, 8 * V.size());
  // Wider elements make fewer moves of a struct that a function returns.
  const uint64_t Unit =
      commonAlignment(std::min(V.Alignment, Align(8)), V.size()).value();
  return ArrayType::get(IntegerType::get(Context, 8 * Unit), V.size() / Unit);
}

Symbols::Symbols(ArrayRef<Unit> Linked, const LiftOptions &Opts, Module &M)
    : Linked(Linked), Opts(Opts), M(M) {
  auto Enter = [&](StringRef Name, Linkage Link, bool IsDefined, Symbol New) {
    if (IsDefined)
      Own[New.In][Name] = New;
    else
      Own[New.In].try_emplace(Name, New);
    if (IsDefined && Link == Linkage::Visible)
      Visible.try_emplace(Name, New);
  };
  for (const Unit &In : Linked) {
    Own[&In];
    for (const Variable &V : In.Variables)
      Enter(V.Name, V.Link, V.Link != Linkage::Extern, {&In, &V});
    for (const Routine &F : In.Functions)
      Enter(F.Name, F.Link, F.Body.has_value(), {&In, nullptr, &F});
  }
}

Symbols::Symbol Symbols::find(StringRef Name, const Unit &From) const {
  const Symbol Found = Own.at(&From).lookup(Name);
  const bool IsPrivate =
      Found.Data ? Found.Data->Link == Linkage::Private
                 : Found.Code && Found.Code->Link == Linkage::Private;
  const auto Shared = Visible.find(Name);
  return Found.In && !IsPrivate && Shared != Visible.end() ? Shared->second
                                                           : Found;
}

void Symbols::requestKernels() {
  for (const Unit &In : Linked)
    for (const Routine &F : In.Functions)
      if (F.IsKernel && F.Body && !M.getFunction(F.Name) &&
          (Opts.Kernel.empty() || Opts.Kernel == F.Name))
        function({&In, nullptr, &F});
  if (!Opts.Kernel.empty() && Pending.empty())
    fail("its module's PTX does not have it");
  // The host may use any of them.
  for (const Unit &In : Linked)
    for (const Variable &V : In.Variables)
      if (Opts.Kernel.empty() && V.Space != "shared" && !V.Type.empty() &&
          V.Link != Linkage::Extern)
        variable(find(V.Name, In));
}

std::optional<Symbols::Definition> Symbols::nextToLift() {
  if (Pending.empty() || hasFailed())
    return std::nullopt;
  const Definition Next = Pending.front();
  Pending.pop_front();
  return Next;
}

Function *Symbols::function(const Symbol &Of) {
  const Routine &F = *Of.Code;
  if (GlobalValue *Known = Made.lookup(&F))
    return cast<Function>(Known);
  LLVMContext &Context = M.getContext();
  FunctionType *OfDriver =
      F.Body ? nullptr : typeOfDriverFunction(F.Name, Context);
  if (OfDriver)
    return cast<Function>(M.getOrInsertFunction(F.Name, OfDriver).getCallee());
  if (!F.Body && !F.Name.starts_with("__cuda_syscall") &&
      !F.Name.starts_with("cudaGraph")) {
    fail("it calls " + demangle(F.Name) + ", which has no PTX");
    return nullptr;
  }
  auto IsSized = [](const Variable &V) { return V.size() != 0; };
  if (!all_of(F.Parameters, IsSized) || (F.Result && !IsSized(*F.Result))) {
    fail(demangle(F.Name) + " has a parameter of no fixed size");
    return nullptr;
  }

  auto *New =
      Function::Create(typeOf(F, Context),
                       F.IsKernel || !F.Body ? GlobalValue::ExternalLinkage
                                             : GlobalValue::InternalLinkage,
                       F.Name, M);
  Made[&F] = New;
  New->setConvergent();
  New->setDoesNotThrow();
  // Or a loop of stores would become a memset, which goes byte by byte.
  New->addFnAttr("no-builtins");
  if (F.IsKernel) {
    New->setCallingConv(CallingConv::PTX_Kernel);
    copyLaunchDirectives(F, *New);
    if (any_of(F.Parameters, std::mem_fn(&Variable::IsGlobalPointer)))
      New->addFnAttr(ArraysAttribute);
  }
  for (const auto &[V, Arg] : zip_equal(F.Parameters, New->args())) {
    Arg.addAttr(Attribute::NoUndef);
    if (!isAggregate(V))
      continue;
    Arg.addAttr(Attribute::getWithByValType(Context, typeOf(V, Context)));
    Arg.addAttr(Attribute::getWithAlignment(Context, V.Alignment));
    // PTX cannot write a kernel's parameters, so none needs a copy.
    if (F.IsKernel) {
      Arg.addAttr(Attribute::ReadOnly);
      Arg.addAttr(Attribute::get(Context, "nvvm.grid_constant"));
    }
  }
  if (F.Body)
    Pending.push_back({Of.In, &F, New});
  return New;
}

GlobalVariable *Symbols::variable(const Symbol &Of) {
  const Variable &V = *Of.Data;
  if (GlobalValue *Known = Made.lookup(&V))
    return cast<GlobalVariable>(Known);
  const bool IsShared = V.Space == "shared",
             IsExtern = V.Link == Linkage::Extern;
  if (V.Type.empty() || (IsExtern && !IsShared) ||
      !(IsShared || V.Space == "global" || V.Space == "const")) {
    fail(V.Type.empty() ? "it uses the texture or surface reference " + V.Name
                        : "it uses " + V.Name + ", which no PTX defines");
    return nullptr;
  }
  const bool IsCopied = !IsShared && isCompilersConstant(V);
  const bool IsImported = !IsShared && !IsCopied && !Opts.Kernel.empty();
  Constant *Initial = IsShared || IsImported ? nullptr : initializerOf(Of);
  // A cycle of initialisers has made it meanwhile.
  if (GlobalValue *Known = Made.lookup(&V))
    return cast<GlobalVariable>(Known);
  Type *Held = Initial
                   ? Initial->getType()
                   : ArrayType::get(Type::getInt8Ty(M.getContext()), V.size());
  if (!Initial && !IsExtern)
    Initial = IsShared ? UndefValue::get(Held) : Constant::getNullValue(Held);
  auto *New = new GlobalVariable(
      M, Held, IsCopied,
      IsCopied || (IsShared && !IsExtern) ? GlobalValue::InternalLinkage
                                          : GlobalValue::ExternalLinkage,
      Initial, V.Name, nullptr, GlobalValue::NotThreadLocal,
      IsShared ? ADDRESS_SPACE_SHARED : ADDRESS_SPACE_GLOBAL,
      /*isExternallyInitialized=*/!IsShared && !IsCopied);
  New->setAlignment(V.Alignment);
  if (IsImported)
    New->addAttribute(ImportAttribute, V.Name);
  if (V.Space == "const")
    New->addAttribute(ConstantAttribute);
  Made[&V] = New;
  return New;
}

/// Null if it has none.
Constant *Symbols::initializerOf(const Symbol &Of) {
  // A larger one would be built element by element, to no purpose.
  constexpr uint64_t MostElements = 1 << 28;
  const Variable &V = *Of.Data;
  if (V.Initializer.empty())
    return nullptr;
  auto Values = parseInitializer(V.Initializer);
  if (!Values || V.Elements > MostElements) {
    Values ? fail(V.Name + " is too large") : fail(Values.takeError());
    return nullptr;
  }
  auto *Element = IntegerType::get(M.getContext(), bitsOfType(V.Type));
  auto *Array =
      ArrayType::get(Element, std::max<uint64_t>(V.Elements, Values->size()));
  // It stands in while the initialiser is built, which may refer to it.
  auto *Forward = new GlobalVariable(
      M, Array, false, GlobalValue::ExternalLinkage, nullptr, "", nullptr,
      GlobalValue::NotThreadLocal, ADDRESS_SPACE_GLOBAL);
  Made[&V] = Forward;
  std::vector<Constant *> Elements(Array->getNumElements(),
                                   ConstantInt::get(Element, 0));
  for (const auto &[Given, Slot] : zip(*Values, Elements)) {
    Constant *Number = constantOf(Given.Number, Element, V.Type);
    const Symbol Target = find(Given.Symbol, *Of.In);
    GlobalVariable *Data =
        Target.Data && Opts.Kernel.empty() ? variable(Target) : nullptr;
    if (Number && Given.Symbol.empty())
      Slot = Number;
    else if (Number && Data && Element->isIntegerTy(64))
      Slot = ConstantExpr::getAdd(ConstantExpr::getPtrToInt(Data, Element),
                                  Number);
    else if (Target.Code && Opts.Kernel.empty() && Element->isIntegerTy(64))
      Slot = madeUpAddressOf(*Target.Code);
    else
      fail("the initialiser of " + V.Name + " is not understood");
  }
  Constant *Initial = ConstantArray::get(Array, Elements);
  if (Forward->use_empty()) {
    Made.erase(&V);
    Forward->eraseFromParent();
  } else {
    Forward->setName(V.Name);
    Forward->setInitializer(Initial);
    Forward->setExternallyInitialized(true);
    Forward->setAlignment(V.Alignment);
  }
  return Initial;
}

void Symbols::findTakenAddresses() {
  if (Taken)
    return;
  Taken.emplace();
  auto Note = [&](const Symbol &Of, std::optional<Holder> In) {
    if (!Of.Code || Of.Code->IsKernel)
      return;
    const auto [Entry, IsNew] =
        Addresses.try_emplace(Of.Code, Taken->size(), In);
    if (IsNew)
      Taken->push_back(Of);
    // The program may have changed any other variable.
    else if (In && (!Entry->second.second || In->Of->Name.starts_with("_ZTV")))
      Entry->second.second = In;
  };
  for (const Unit &In : Linked) {
    for (const Variable &V : In.Variables)
      if (const auto Values = expectedToOptional(
              parseInitializer(bitsOfType(V.Type) == 64 ? V.Initializer : "")))
        for (const auto [Index, Given] : enumerate(*Values))
          Note(find(Given.Symbol, In), Holder{&V, Index * sizeof(uint64_t)});
    for (const Routine &F : In.Functions)
      if (const auto Body =
              expectedToOptional(parse(F.Body.value_or(""), Syntax::Module)))
        for (const Statement &S : *Body)
          if (S.Name != "call")
            for (const Operand &Op : S.Operands)
              if (Op.Is == Operand::Kind::Name)
                Note(find(Op.Name, In), std::nullopt);
  }
}

ArrayRef<Symbols::Symbol> Symbols::addressTaken() {
  findTakenAddresses();
  return *Taken;
}

/// Even, as a pointer to a member function needs.
ConstantInt *Symbols::madeUpAddressOf(const Routine &F) {
  constexpr uint64_t First = 0x7E5A00000000, Step = 16;
  findTakenAddresses();
  return ConstantInt::get(Type::getInt64Ty(M.getContext()),
                          First + Step * Addresses.lookup(&F).first);
}

Value *Symbols::addressOf(const Symbol &Of, IRBuilderBase &Builder) {
  if (Of.Code->IsKernel)
    fail("it launches a kernel from the device");
  findTakenAddresses();
  const std::optional<Holder> In = Addresses.lookup(Of.Code).second;
  if (!In || Opts.Kernel.empty()) {
    HasOwnAddresses = true;
    return madeUpAddressOf(*Of.Code);
  }
  GlobalVariable *&Word = ImportedAddresses[Of.Code];
  if (!Word) {
    Word = new GlobalVariable(
        M, Builder.getInt64Ty(), false, GlobalValue::ExternalLinkage,
        Builder.getInt64(0),
        "__cudasan_function_" + Twine(ImportedAddresses.size()), nullptr,
        GlobalValue::NotThreadLocal, ADDRESS_SPACE_CONST,
        /*isExternallyInitialized=*/true);
    Word->setAlignment(Align(sizeof(uint64_t)));
    Word->addAttribute(ImportAttribute, In->Of->Name);
    Word->addAttribute(ImportedWordAttribute, utostr(In->Offset));
  }
  return Builder.CreateLoad(Builder.getInt64Ty(), Word);
}

void Symbols::fail(const Twine &Why) {
  if (Problem.empty())
    Problem = Why.str();
}

Error Symbols::takeError() const {
  return hasFailed() ? createStringError(Twine(Problem)) : Error::success();
}

} // namespace cudasan::ptx
