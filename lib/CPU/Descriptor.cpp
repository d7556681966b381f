// The table from which the runtime learns a module's kernels and variables.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Analysis/LaunchAttributes.h"
#include "KernelEntry.h"
#include "Lowering.h"
#include "Retarget.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cudasan::cpu {
namespace {

uint32_t flagsOf(const Function &Kernel, SharedLayout::OfKernel Shared) {
  using Flags = abi::cpu::Kernel;
  return Shared.HasLinked * Flags::HasLinkedShared |
         Kernel.hasFnAttribute("nvvm.cluster_dim") * Flags::NeedsClusters |
         Kernel.hasFnAttribute("nvvm.blocksareclusters") *
             Flags::HasGridOfClusters;
}

uint32_t localBytes(const Function &Kernel) {
  uint32_t Bytes = 0;
  for (const Instruction &I : Kernel.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      Bytes += Local->getAllocationSize(Kernel.getDataLayout())
                   .value_or(TypeSize::getZero());
  return Bytes;
}

/// Builds the structs of ABI/CPU.h, field by field.
class Describer {
public:
  explicit Describer(Module &M) : M(M) {}

  Constant *describe(GlobalVariable &Variable) {
    using Flags = abi::cpu::Variable;
    // Only kernels may not write __constant__ variables.
    if (Variable.isExternallyInitialized())
      Variable.setConstant(false);
    const Constant *Initial =
        Variable.isDeclaration() ? nullptr : Variable.getInitializer();
    const bool IsZero =
        Initial && (Initial->isNullValue() || isa<UndefValue>(Initial));
    return record(
        {text(Variable.getName()),
         ConstantExpr::getPointerCast(&Variable,
                                      PointerType::getUnqual(M.getContext())),
         ConstantInt::get(Type::getInt64Ty(M.getContext()),
                          Initial ? M.getDataLayout()
                                        .getTypeAllocSize(Initial->getType())
                                        .getFixedValue()
                                  : 0),
         word((Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST) *
                  Flags::InConstantMemory |
              IsZero * Flags::StartsAsZero |
              Variable.isConstant() * Flags::IsReadOnly)});
  }

  Constant *describe(Function &Kernel, SharedLayout::OfKernel Shared) {
    constexpr uint32_t DynamicAlignment = 1024;
    const Entry Made = addEntry(Kernel);
    const abi::Dim3 Cluster = sizeIn(Kernel, "nvvm.cluster_dim");
    SmallVector<Constant *> Parameters;
    for (const abi::cpu::Parameter &P : Made.Parameters)
      Parameters.push_back(record({word(P.Offset), word(P.Size)}));
    return record(
        {text(Kernel.getName()), Made.Function, table(Parameters),
         word(Parameters.size()), word(Shared.StaticBytes),
         word(localBytes(Kernel)), word(alignTo(Shared.End, DynamicAlignment)),
         word(sizeIn(Kernel, "nvvm.maxntid").volume()),
         word(sizeIn(Kernel, "nvvm.maxclusterrank").volume()), word(Cluster.X),
         word(Cluster.Y), word(Cluster.Z), word(flagsOf(Kernel, Shared))});
  }

  Constant *word(uint32_t Value) {
    return ConstantInt::get(Type::getInt32Ty(M.getContext()), Value);
  }
  Constant *record(ArrayRef<Constant *> Fields) {
    return ConstantStruct::getAnon(M.getContext(), Fields);
  }
  Constant *table(ArrayRef<Constant *> Records) {
    return define(record(Records));
  }

  GlobalVariable *define(Constant *Value) {
    auto *Defined =
        new GlobalVariable(M, Value->getType(), /*isConstant=*/true,
                           GlobalValue::PrivateLinkage, Value, "cudasan.table");
    Defined->setAlignment(Align::Of<void *>());
    return Defined;
  }

private:
  Constant *text(StringRef Text) {
    return define(ConstantDataArray::getString(M.getContext(), Text));
  }

  Module &M;
};

} // namespace

void describeModule(Module &M, const SharedLayout &Shared,
                    unsigned Architecture) {
  Describer Tables(M);
  SmallVector<Constant *> Kernels, Variables, Linked;
  // Those in the generic space are the compiler's and ours.
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_GENERIC &&
        !(Variable.hasPrivateLinkage() && Variable.isConstant()))
      Variables.push_back(Tables.describe(Variable));
  for (Function &F : M)
    if (F.hasKernelCallingConv())
      Kernels.push_back(Tables.describe(F, Shared.Kernels.lookup(F.getName())));
  for (const SharedLayout::Linked &Variable : Shared.LinkedVariables)
    Linked.push_back(Tables.record({Variable.Offset, Tables.word(Variable.Size),
                                    Tables.word(Variable.Alignment)}));

  GlobalVariable *Descriptor = Tables.define(Tables.record(
      {Tables.table(Kernels), Tables.table(Variables), Tables.table(Linked),
       Tables.word(Kernels.size()), Tables.word(Variables.size()),
       Tables.word(Linked.size()), Tables.word(Architecture)}));
  Descriptor->setName(DescriptorName);
  Descriptor->setLinkage(GlobalValue::ExternalLinkage);
}

} // namespace cudasan::cpu
