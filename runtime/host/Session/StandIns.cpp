// Under `cudasan run`: gives kernels checked copies, and puts those in graphs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LockedSession.h"

#include "host/Core/StandIn.h"

namespace cudasan {

void LockedSession::imageLoaded(const CallSite &Site, const void *Handle,
                                const void *Image) {
  if (!launcher())
    return;
  const auto New = std::make_shared<LoadedImage>();
  if (!isInNvidiaLibrary(Site.ReturnAddress) && !isInNvidiaLibrary(Image))
    New->Bytes = std::make_unique<CodeImage>(Image);
  const Locked Held(*this);
  Images.add(Handle, New);
}

void LockedSession::handleDerived(const void *New, const void *From) {
  if (!launcher())
    return;
  const Locked Held(*this);
  Images.add(New, Images.find(From));
}

void LockedSession::unloadStandIns(const void *Handle) {
  const ImageTable::Ref Image = Images.remove(Handle);
  if (!Image)
    return;
  for (const auto &[Key, Module] : Image->StandIns)
    if (const auto In = Process.Contexts.find(Key.first);
        In != Process.Contexts.end() && !IsShuttingDown)
      Process.Work.add([Gpu = In->second.Gpu, Module = Module] {
        Gpu->unloadModule(Module);
      });
}

void *LockedSession::findStandIn(ContextId Id, Device &Gpu, const void *Handle,
                                 const LoadedFunction &Original,
                                 Answer &Given) {
  ImageTable::Ref Image;
  {
    const Locked Held(*this);
    for (const void *Key :
         {Handle, static_cast<const void *>(Original.Function),
          static_cast<const void *>(Original.Module)})
      Image = Image ? Image : Images.find(Key);
    if (!Image || Original.Name.empty()) {
      Given.Why = Image
                      ? "a driver from before CUDA 12.3 does not give its name"
                      : "the loading of its module was not seen";
      return nullptr;
    }
    if (!Image->Bytes || Image->LacksPTX) {
      Given = Image->LacksPTX.value_or(
          Answer{Answer::NoPTX, "it is in one of NVIDIA's libraries"});
      return nullptr;
    }
    if (const auto Known = Image->StandIns.find({Id, Original.Name});
        Known != Image->StandIns.end())
      return Known->second;
  }
  Given = instrument(*launcher(), *Image->Bytes, Original.Name,
                     Gpu.buildOf(Original.Function));
  void *Copy = Given.Is == Answer::Checked
                   ? loadStandIn(Gpu, Original.Module, Given)
                   : nullptr;
  const Locked Held(*this);
  if (Given.Is == Answer::NoPTX)
    Image->LacksPTX = Given;
  // Another thread may have been quicker.
  return Copy ? Image->StandIns.try_emplace({Id, Original.Name}, Copy)
                    .first->second
              : nullptr;
}

std::vector<LockedSession::NodeSwap>
LockedSession::swapsFor(const GraphShape &Shape) {
  std::vector<NodeSwap> Swaps;
  for (const GraphShape::Node &Node : Shape.Nodes)
    for (const KernelLaunch &Launch : Node.Launches)
      for (auto &[Id, C] : Process.Contexts)
        if (std::shared_ptr<Kernel> K = C.Code.find(Launch.Kernel)) {
          if (K->StandIn && C.Gpu->copyAttributes(K->Function, K->StandIn))
            Swaps.push_back({C.Gpu, Node.Handle, std::move(K)});
          break;
        }
  return Swaps;
}

Status LockedSession::withStandIns(const std::vector<NodeSwap> &Swaps,
                                   RealCall Real) {
  std::vector<const NodeSwap *> Made;
  for (const NodeSwap &Each : Swaps)
    if (Each.Gpu->setKernelOfNode(Each.Node, Each.Of->StandIn))
      Made.push_back(&Each);
    else
      ranUnchecked(*Each.Of, "a graph's node did not take its checked copy");
  const Status Result = Real();
  for (const NodeSwap *Each : Made)
    Each->Gpu->setKernelOfNode(Each->Node, Each->Of->Function);
  return Result;
}

void LockedSession::nodeUpdated(void *Executable, void *Node,
                                const KernelLaunch &Launch) {
  NodeSwap Swap;
  if (const Locked Held(*this); Context *In = contextOf())
    Swap = {In->Gpu, Node, In->Code.find(Launch.Kernel)};
  if (Swap.Of && Swap.Of->StandIn &&
      !(Swap.Gpu->copyAttributes(Swap.Of->Function, Swap.Of->StandIn) &&
        Swap.Gpu->updateNode(Executable, Node, Swap.Of->StandIn, Launch)))
    ranUnchecked(*Swap.Of, "a graph's node did not take its checked copy");
}

void LockedSession::ranUnchecked(const Kernel &K, const char *Why) {
  const Locked Held(*this);
  Covered.countUnchecked(*K.Name, {Answer::Refused, Why});
}

} // namespace cudasan
