// What the LLVM IR of both sides has to know of a file's symbols.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Symbols.h"

#include "Support.h"
#include "flang/Optimizer/Support/InternalNames.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

std::string nested(ArrayRef<std::string> Scopes) {
  std::string Mangled;
  for (const std::string &Each : Scopes)
    Mangled += std::to_string(Each.size()) + Each;
  return Scopes.size() > 1 ? "N" + Mangled + "E" : Mangled;
}

Storage storageOf(fir::GlobalOp Global) {
  if (Global->hasAttr(SharedMark))
    return Storage::Shared;
  if (isa<fir::BaseBoxType>(Global.getType()))
    return fir::isPointerType(Global.getType()) ? Storage::Pointer
                                                : Storage::Allocatable;
  if (Global.getDataAttr() == cuf::DataAttribute::Managed)
    return Storage::Managed;
  return Global.getDataAttr() == cuf::DataAttribute::Constant
             ? Storage::Constant
             : Storage::Device;
}

DeviceProcedure describe(func::FuncOp F) {
  DeviceProcedure Result;
  Result.IsKernel = isKernel(F);
  if (auto Bounds = F->getAttrOfType<cuf::LaunchBoundsAttr>(
          cuf::getLaunchBoundsAttrName()))
    Result.MostThreads = Bounds.getMaxTPB().getInt();
  for (const unsigned Index : llvm::seq(F.getNumArguments())) {
    auto Name = F.getArgAttrOfType<StringAttr>(Index, "fir.bindc_name");
    Result.Arguments.push_back(Name ? Name.str() : "");
  }
  // An external procedure has been renamed from `_QPstep` to `step_`.
  auto Original =
      F->getAttrOfType<StringAttr>(fir::getInternalFuncNameAttrName());
  Result.DeviceName = Original && !F->hasAttr(fir::getSymbolAttrName())
                          ? deviceName(Original)
                          : deviceName(F.getName());
  return Result;
}

} // namespace

void DeviceSymbols::collect(ModuleOp Module) {
  for (func::FuncOp F : Module.getOps<func::FuncOp>())
    if (runsOnDevice(F))
      Procedures.try_emplace(F.getName().str(), describe(F));
  for (fir::GlobalOp Global : Module.getOps<fir::GlobalOp>())
    if (hasDeviceCopy(Global) || Global->hasAttr(SharedMark))
      Variables.try_emplace(Global.getSymName().str(), storageOf(Global));
}

std::string deviceName(StringRef Symbol) {
  using Kind = fir::NameUniquer::NameKind;
  if (!Symbol.starts_with("_Q"))
    return Symbol.str();
  const auto [What, Parts] = fir::NameUniquer::deconstruct(Symbol);
  SmallVector<std::string> Scopes(Parts.modules);
  // The main program has no name in symbols.
  for (const std::string &Each : Parts.procs)
    Scopes.push_back(Each.empty() ? "main" : Each);
  if (Parts.blockId)
    Scopes.push_back("block" + std::to_string(Parts.blockId));
  if (What == Kind::VARIABLE && !Parts.procs.empty())
    return "_ZZ" + nested(Scopes) + "vE" + nested(Parts.name);
  Scopes.push_back(Parts.name);
  return "_Z" + nested(Scopes) + (What == Kind::VARIABLE ? "" : "v");
}

} // namespace cudasan::fortran
