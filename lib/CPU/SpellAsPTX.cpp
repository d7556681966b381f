// Asks the NVPTX back end which instructions an intrinsic stands for.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Lowering.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <map>

using namespace llvm;

namespace cudasan::cpu {
namespace {

/// Stands for `$` in a sample, so that the back end's own can be escaped.
constexpr char OperandMark = '`';

bool isBFloat(const Value *V) {
  return V->getType()->getScalarType()->isBFloatTy();
}

/// Hosts compute these through functions that older C libraries lack.
bool isNarrowArithmetic(const Instruction &I) {
  if (isa<FPTruncInst>(I) && I.getType()->getScalarType()->isHalfTy() &&
      I.getOperand(0)->getType()->getScalarType()->isDoubleTy())
    return true;
  return isa<BinaryOperator, UnaryOperator, FCmpInst, CastInst, IntrinsicInst>(
             I) &&
         !isa<BitCastInst>(I) &&
         (isBFloat(&I) || any_of(I.operand_values(), isBFloat));
}

/// IR leaves the result open where the number does not fit; PTX does not.
bool convertsToInteger(const Instruction &I) {
  return isa<FPToSIInst, FPToUIInst>(I) &&
         I.getType()->getPrimitiveSizeInBits() <= 64;
}

constexpr StringLiteral DenormalAttribute = "denormal-fp-math-f32";

/// Under -fgpu-flush-denormals-to-zero.
bool flushesDenormals(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  const bool Computes =
      Call ? is_contained({Intrinsic::fma, Intrinsic::fmuladd, Intrinsic::sqrt,
                           Intrinsic::minnum, Intrinsic::maxnum},
                          Call->getIntrinsicID())
           : isa<BinaryOperator, FCmpInst, FPExtInst, FPTruncInst>(I);
  return Computes &&
         (I.getType()->isFloatTy() ||
          I.getOperand(0)->getType()->isFloatTy()) &&
         I.getFunction()
             ->getDenormalMode(APFloat::IEEEsingle())
             .outputsAreZero();
}

/// The rest of an NVVM intrinsic's name; else empty.
StringRef nvvmName(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  StringRef Name = Call ? Call->getCalledFunction()->getName() : "";
  return Name.consume_front("llvm.nvvm.") ? Name : "";
}

/// The back end cannot compile these apart from the code that makes a handle.
bool usesTextureHandle(StringRef Name) {
  return any_of(ArrayRef<StringRef>{"tex", "tld4", "txq", "suld", "sust", "suq",
                                    "istypep"},
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

SmallVector<Use *> variableOperands(Instruction &I) {
  SmallVector<Use *> Variable;
  auto *Call = dyn_cast<CallInst>(&I);
  for (Use &Operand : Call ? Call->args() : I.operands())
    if (!Call || !Call->paramHasAttr(Operand.getOperandNo(), Attribute::ImmArg))
      Variable.push_back(&Operand);
  return Variable;
}

SmallVector<Type *> resultTypes(const Instruction &I) {
  if (auto *Struct = dyn_cast<StructType>(I.getType()))
    return SmallVector<Type *>(Struct->elements());
  return SmallVector<Type *>(!I.getType()->isVoidTy(), I.getType());
}

/// How a value passes into and out of inline PTX.
struct Register {
  explicit Register(Type *Held) : Held(Held) {
    const unsigned Bits = Held->isPointerTy()
                              ? 64
                              : Held->getPrimitiveSizeInBits().getFixedValue();
    const unsigned Wide =
        Bits == 1 ? 1 : std::max<unsigned>(PowerOf2Ceil(Bits), 16);
    Own =
        Held->isPointerTy() ? Held : Type::getIntNTy(Held->getContext(), Wide);
    Exact =
        Held->isPointerTy() ? Held : Type::getIntNTy(Held->getContext(), Bits);
    Move = Wide == 1 ? "mov.pred " : "mov.b" + utostr(Wide) + " ";
    Constraint = Wide == 1    ? "b"
                 : Wide == 16 ? "h"
                 : Wide == 32 ? "r"
                 : Wide == 64 ? "l"
                              : "q";
  }

  Value *from(IRBuilderBase &Builder, Value *V) const {
    return Builder.CreateZExt(Builder.CreateBitCast(V, Exact), Own);
  }
  Value *to(IRBuilderBase &Builder, Value *V) const {
    return Builder.CreateBitCast(Builder.CreateTrunc(V, Exact), Held);
  }

  Type *Held, *Own, *Exact;
  std::string Move, Constraint;
};

CallInst *emitAsm(IRBuilderBase &Builder, Type *Result, const Twine &Text,
                  const Twine &Constraints, ArrayRef<Value *> Arguments) {
  SmallVector<Type *> Types;
  for (const Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  return Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Result, Types, false), Text.str(),
                     Constraints.str(), /*hasSideEffects=*/true),
      Arguments);
}

/// A function that does \p I between moves from and to a statement's operands.
/// Its compiled body is then that statement's text.
void addSample(Instruction &I, Module &Samples) {
  IRBuilder<> Builder(I.getContext());
  Function *Sample =
      Function::Create(FunctionType::get(Builder.getVoidTy(), false),
                       GlobalValue::ExternalLinkage, "sample", Samples);
  if (I.getFunction()->hasFnAttribute(DenormalAttribute))
    Sample->addFnAttr(I.getFunction()->getFnAttribute(DenormalAttribute));
  Builder.SetInsertPoint(BasicBlock::Create(I.getContext(), "", Sample));
  Instruction *Copy = I.clone();
  Copy->dropUnknownNonDebugMetadata();
  Copy->setDebugLoc({});
  if (auto *Call = dyn_cast<CallInst>(Copy))
    Call->setCalledFunction(Samples.getOrInsertFunction(
        Call->getCalledFunction()->getName(), Call->getFunctionType()));

  const SmallVector<Type *> Results = resultTypes(I);
  for (const auto [Index, Operand] : enumerate(variableOperands(*Copy))) {
    const Register In(Operand->get()->getType());
    Operand->set(In.to(Builder, emitAsm(Builder, In.Own,
                                        In.Move + "$0, " + Twine(OperandMark) +
                                            Twine(Results.size() + Index) + ";",
                                        "=" + In.Constraint, {})));
  }
  Builder.Insert(Copy);
  for (const auto [Index, Type] : enumerate(Results)) {
    const Register Out(Type);
    Value *Part = I.getType()->isStructTy()
                      ? Builder.CreateExtractValue(Copy, Index)
                      : Copy;
    emitAsm(Builder, Builder.getVoidTy(),
            Out.Move + Twine(OperandMark) + Twine(Index) + ", $0;",
            Out.Constraint, Out.from(Builder, Part));
  }
  Builder.CreateRetVoid();
}

/// The body of each function, as the text of an inline statement.
SmallVector<std::string> compile(Module &Samples, TargetMachine &Gpu) {
  SmallString<0> Assembly;
  raw_svector_ostream Out(Assembly);
  legacy::PassManager Passes;
  Gpu.addPassesToEmitFile(Passes, Out, nullptr, CodeGenFileType::AssemblyFile);
  Passes.run(Samples);

  SmallVector<std::string> Bodies;
  for (const StringRef Function : drop_begin(split(Assembly, ".func sample"))) {
    std::string &Body = Bodies.emplace_back();
    for (const char C :
         Function.slice(Function.find('{'), Function.rfind("ret;")))
      Body += C == '$' ? "$$" : std::string(1, C == OperandMark ? '$' : C);
    Body += '}';
  }
  return Bodies;
}

void replaceWithAsm(Instruction &I, StringRef Text) {
  IRBuilder<> Builder(&I);
  const SmallVector<Type *> Results = resultTypes(I);
  SmallVector<std::string> Constraints;
  SmallVector<Type *> Outputs;
  SmallVector<Value *> Inputs;
  for (Type *Result : Results) {
    Constraints.push_back("=" + Register(Result).Constraint);
    Outputs.push_back(Register(Result).Own);
  }
  for (const Use *Operand : variableOperands(I)) {
    const Register In(Operand->get()->getType());
    Constraints.push_back(In.Constraint);
    Inputs.push_back(In.from(Builder, *Operand));
  }
  Type *Returned = Outputs.empty() ? Builder.getVoidTy()
                   : Outputs.size() == 1
                       ? Outputs[0]
                       : StructType::get(I.getContext(), Outputs);
  Value *Asm = emitAsm(Builder, Returned, Text, join(Constraints, ","), Inputs);

  Value *Whole = Results.empty() ? nullptr : PoisonValue::get(I.getType());
  for (const auto [Index, Type] : enumerate(Results)) {
    Value *Part = Register(Type).to(
        Builder,
        Results.size() > 1 ? Builder.CreateExtractValue(Asm, Index) : Asm);
    Whole = I.getType()->isStructTy()
                ? Builder.CreateInsertValue(Whole, Part, Index)
                : Part;
  }
  if (Whole)
    I.replaceAllUsesWith(Whole);
  I.eraseFromParent();
}

/// Equal for instructions that compile to the same text.
std::vector<uintptr_t> kindOf(Instruction &I) {
  auto *Compare = dyn_cast<CmpInst>(&I);
  std::vector<uintptr_t> Kind = {I.getOpcode(), I.getRawSubclassOptionalData(),
                                 reinterpret_cast<uintptr_t>(I.getType()),
                                 Compare ? Compare->getPredicate() : 0U};
  const SmallVector<Use *> Variable = variableOperands(I);
  for (Use &Operand : I.operands())
    Kind.push_back(is_contained(Variable, &Operand)
                       ? reinterpret_cast<uintptr_t>(Operand->getType())
                       : reinterpret_cast<uintptr_t>(Operand.get()));
  return Kind;
}

} // namespace

void spellAsPTX(Module &M, TargetMachine &Gpu) {
  Module Samples("samples", M.getContext());
  Samples.setTargetTriple(M.getTargetTriple());
  Samples.setDataLayout(M.getDataLayout());
  std::map<std::vector<uintptr_t>, size_t> SampleByKind;
  SmallVector<std::pair<Instruction *, size_t>> Spelled;
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      const StringRef Name = nvvmName(I);
      if (usesTextureHandle(Name)) {
        refuse(I, "textures (" + Name.split('.').first + ")");
      } else if (!Name.empty() || isNarrowArithmetic(I) ||
                 convertsToInteger(I) || flushesDenormals(I)) {
        const auto [Sample, IsNew] =
            SampleByKind.try_emplace(kindOf(I), SampleByKind.size());
        if (IsNew)
          addSample(I, Samples);
        Spelled.emplace_back(&I, Sample->second);
      }
    }

  const SmallVector<std::string> Bodies = compile(Samples, Gpu);
  for (const auto &[I, Sample] : Spelled)
    replaceWithAsm(*I, Bodies[Sample]);
}

} // namespace cudasan::cpu
