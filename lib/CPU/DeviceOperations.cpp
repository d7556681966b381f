// Replaces inline PTX, traps, and calls into CUDA's driver.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CPU/Core/RunningThread.h"
#include "CPU/PTX/TranslatePTX.h"
#include "Lowering.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cudasan::cpu {
namespace {

constexpr StringLiteral DriverFunctions[] = {
    "vprintf", "__assertfail",   "malloc", "__nv_aligned_device_malloc",
    "free",    "__cudasan_touch"};

void emitRefusal(IRBuilderBase &Builder, const Twine &Feature) {
  emitService(Builder, "refuse", Builder.getVoidTy(),
              Builder.CreateGlobalString(Feature.str()))
      ->setDoesNotReturn();
}

void erase(Instruction &I) {
  if (!I.use_empty())
    I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  I.eraseFromParent();
}

void fail(Instruction &I, abi::cpu::Failure Error) {
  IRBuilder<> Builder(&I);
  emitService(Builder, "fail", Builder.getVoidTy(),
              Builder.getInt32(static_cast<uint32_t>(Error)))
      ->setDoesNotReturn();
  erase(I);
}

/// The calls take the place of the statements, with their source lines.
void inlineAndErase(Function &Callee) {
  for (User *Use : make_early_inc_range(Callee.users()))
    if (auto *Call = dyn_cast<CallInst>(Use);
        Call && Call->getCalledFunction() == &Callee) {
      Call->setAttributes({});
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
  if (Callee.use_empty())
    Callee.eraseFromParent();
}

void lowerInlinePTX(Module &M) {
  MapVector<InlineAsm *, SmallVector<CallInst *>> CallsByStatement;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm())
        CallsByStatement[cast<InlineAsm>(Call->getCalledOperand())].push_back(
            Call);

  for (const auto &[Statement, Calls] : CallsByStatement) {
    Expected<Function *> Translated = translatePTX(*Statement, M);
    if (!Translated) {
      const std::string Feature = toString(Translated.takeError());
      for (CallInst *Call : Calls)
        refuse(*Call, Feature);
      continue;
    }
    for (CallInst *Call : Calls)
      Call->setCalledFunction(*Translated);
    inlineAndErase(**Translated);
  }
  placeLastingRegisters(M);
}

/// Empty for a function that another file of the program may define.
std::string missingFeature(const Function &Declared, bool Relocatable) {
  const StringRef Name = Declared.getName();
  const std::string Readable = demangle(Name);
  const bool IsRuntimeApi =
      Name.starts_with("__cuda") ||
      is_contained({"cudaLaunchDevice", "cudaLaunchDeviceV2",
                    "cudaGetParameterBuffer", "cudaGetParameterBufferV2",
                    "cudaMalloc", "cudaFree", "cudaGraphLaunch",
                    "cudaGraphSetConditional"},
                   Name) ||
      Name.starts_with("cudaCG");
  if (IsRuntimeApi || Declared.hasKernelCallingConv())
    return "dynamic parallelism or CUDA calls in device code (" + Readable +
           ")";
  if (Name.starts_with("__nv_") || !Relocatable)
    return "the device function " + Readable +
           ", which this file does not define";
  return "";
}

void defineDriverFunctions(Module &M, bool Relocatable) {
  SmallVector<Function *> Declared;
  for (Function &F : M)
    if (F.isDeclaration() && !F.isIntrinsic() && !F.use_empty() &&
        !isOfRuntime(F))
      Declared.push_back(&F);

  for (Function *F : Declared) {
    const bool IsSupplied = is_contained(DriverFunctions, F->getName());
    const std::string Feature = missingFeature(*F, Relocatable);
    if (!IsSupplied && Feature.empty())
      continue;
    F->setAttributes({});
    F->clearMetadata();
    F->setLinkage(GlobalValue::InternalLinkage);
    F->setCallingConv(CallingConv::C);
    IRBuilder<> Builder(BasicBlock::Create(M.getContext(), "", F));
    if (IsSupplied) {
      StringRef Service = F->getName();
      Service.consume_front("__cudasan_");
      Value *Result =
          emitService(Builder, Service, F->getReturnType(),
                      map_to_vector(F->args(), [](Argument &Arg) -> Value * {
                        return &Arg;
                      }));
      Builder.CreateRet(F->getReturnType()->isVoidTy() ? nullptr : Result);
    } else {
      emitRefusal(Builder, Feature);
      Builder.CreateUnreachable();
    }
    inlineAndErase(*F);
  }
}

bool isTrap(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained({Intrinsic::trap, Intrinsic::debugtrap,
                               Intrinsic::ubsantrap},
                              Call->getIntrinsicID());
}

bool readsClock(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained({Intrinsic::readcyclecounter,
                               Intrinsic::readsteadycounter},
                              Call->getIntrinsicID());
}

} // namespace

void refuse(Instruction &I, const Twine &Feature) {
  IRBuilder<> Builder(&I);
  emitRefusal(Builder, Feature);
  erase(I);
}

void lowerDeviceOperations(Module &M, bool Relocatable) {
  defineDriverFunctions(M, Relocatable);
  lowerInlinePTX(M);
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (isTrap(I)) {
        fail(I, abi::cpu::Failure::Trap);
      } else if (readsClock(I)) {
        IRBuilder<> Builder(&I);
        I.replaceAllUsesWith(emitService(Builder, "clock", I.getType()));
        I.eraseFromParent();
      }
    }
}

} // namespace cudasan::cpu
