// Values whose steps are put off until something computes with them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Deferred.h"

#include "Instrumentation/Core/DeviceRuntime.h"
#include "Poison.h"
#include "Warps.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cudasan {

Deferred::Deferred(Trail &Path) : Path(Path) {
  findUnsetVariables();
  findProducts();
  Path.Adjust = [this](const Scalar &Given, Shadow Own) {
    return adjust(this->Path.current(), Given, Own);
  };
}

void Deferred::findUnsetVariables() {
  SetVector<Instruction *> Unset;
  for (Instruction &I : instructions(Path.F))
    if (declarationBehind(I))
      Unset.insert(&I);
  for (size_t Next = 0; Next < Unset.size(); ++Next)
    for (const Use &U : Unset[Next]->uses())
      if (auto *By = cast<Instruction>(U.getUser());
          !By->getType()->isVectorTy() &&
          (isa<PHINode, BitCastInst, TruncInst, ZExtInst, FreezeInst>(By) ||
           (isa<SelectInst>(By) && U.getOperandNo())) &&
          // A widened value's upper bits are written.
          (!isa<ZExtInst>(By) || U->getType()->isIntegerTy(1)))
        Unset.insert(By);

  IRBuilder<> Entry(&*Path.F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  DenseMap<SiteTable::Chain, Value *> Unmuted;
  auto SiteOf = [&](Value *V) { return Sites.lookup_or(V, Entry.getInt32(0)); };
  SmallVector<PHINode *> Phis;
  for (BasicBlock *Block : ReversePostOrderTraversal(&Path.F))
    for (Instruction &I : *Block) {
      if (!Unset.contains(&I))
        continue;
      IRBuilder<> Builder(&I);
      Value *Site = nullptr;
      if (const auto Declared = declarationBehind(I)) {
        Value *&Known = Unmuted[*Declared];
        if (!Known)
          Known = runtime::emitCheckerCall(Entry, "unless_muted",
                                           Entry.getInt32(*Declared));
        Site = Known;
      } else if (auto *Phi = dyn_cast<PHINode>(&I)) {
        Site = Builder.CreatePHI(Builder.getInt32Ty(), 2);
        Phis.push_back(Phi);
      } else if (isa<SelectInst>(I)) {
        Site = Builder.CreateSelect(I.getOperand(0), SiteOf(I.getOperand(1)),
                                    SiteOf(I.getOperand(2)));
      } else {
        Site = SiteOf(I.getOperand(0));
      }
      Sites[&I] = Site;
    }
  for (PHINode *Phi : Phis)
    for (const auto &[Incoming, From] :
         zip_equal(Phi->incoming_values(), Phi->blocks()))
      cast<PHINode>(Sites[Phi])->addIncoming(SiteOf(Incoming), From);
}

void Deferred::findProducts() {
  SmallVector<Instruction *> Pending;
  for (Instruction &I : instructions(Path.F))
    if (const auto Format = formatOfProduct(I)) {
      Products[&I] = *Format;
      Pending.push_back(&I);
    }
  while (!Pending.empty()) {
    Instruction *Product = Pending.pop_back_val();
    for (User *By : Product->users())
      if (isa<PHINode, ExtractValueInst, ExtractElementInst, BitCastInst>(By) &&
          Products.try_emplace(By, Products.lookup(Product)).second)
        Pending.push_back(cast<Instruction>(By));
  }
}

Shadow Deferred::adjust(const Instruction &User, const Scalar &Given,
                        Shadow Own) {
  const auto Product = Products.find(Given.Of);
  const bool IsProduct = Product != Products.end() && !Products.contains(&User);
  Value *Site = Sites.lookup(Given.Of);
  if (Sites.contains(&User) &&
      !(isa<SelectInst>(User) && User.getOperand(0) == Given.Of))
    Site = nullptr;
  if (!IsProduct && !Site)
    return Own;

  const Element Part =
      elementsOf(Given.Of->getType(), Path.Layout)[Given.Index];
  if (IsProduct) {
    Step Test = {abi::Operation::KeepIfNan, Part.Bits, Own, Clean, Given};
    Test.Flags = static_cast<uint8_t>(Product->second);
    Test.IsReal = true;
    Own = Path.add(std::move(Test));
  }
  if (!Site)
    return Own;
  Step Source = {abi::Operation::Declared, Part.Bits, Own, Clean, Site};
  Source.IsReal = Part.IsReal;
  Source.Test = [Site](IRBuilderBase &Builder) {
    return Builder.CreateIsNotNull(Site);
  };
  return Path.add(std::move(Source));
}

Shadow Deferred::incoming(PHINode &Phi, Value *Incoming, unsigned Index) {
  return adjust(Phi, {Incoming, Index}, Path.plainShadowsOf(Incoming)[Index]);
}

} // namespace cudasan
