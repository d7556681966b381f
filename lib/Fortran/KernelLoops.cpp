// Makes a kernel and its launch of each `!$cuf kernel do`.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The innermost three loops are spread over x, y and z. Where the grid's size
// is `*`, each iteration has a thread, in several launches if one grid is too
// small. Otherwise each thread strides by the grid's size. Host scalars reach
// the kernel as private copies. For a reduction, each thread stores its own
// result and the host combines those, so the sum has the same bits in every
// run.

#include "Passes.h"
#include "Privates.h"
#include "Reductions.h"
#include "cudasan/ABI/Fortran.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace cudasan::fortran {
namespace {

constexpr unsigned Axes = 3;

struct GridPosition {
  Value Thread, Threads;
};

template <class Thread, class BlockSize, class Block, class GridSize>
GridPosition readPosition(Emitter &Emit) {
  const auto Wide = [&](Value V) {
    return Emit.convert(Emit.getIndexType(), V);
  };
  const Type I32 = Emit.getI32Type();
  const Value Size = Wide(Emit.make<BlockSize>(I32));
  return {Emit.make<arith::AddIOp>(
              Emit.make<arith::MulIOp>(Wide(Emit.make<Block>(I32)), Size),
              Wide(Emit.make<Thread>(I32))),
          Emit.make<arith::MulIOp>(Wide(Emit.make<GridSize>(I32)), Size)};
}

std::array<GridPosition, Axes> readPositions(Emitter &Emit) {
  using namespace NVVM;
  return {readPosition<ThreadIdXOp, BlockDimXOp, BlockIdXOp, GridDimXOp>(Emit),
          readPosition<ThreadIdYOp, BlockDimYOp, BlockIdYOp, GridDimYOp>(Emit),
          readPosition<ThreadIdZOp, BlockDimZOp, BlockIdZOp, GridDimZOp>(Emit)};
}

Value elementOf(Emitter &Emit, Type Element, Value Array, Value Index) {
  const Type Vector =
      fir::SequenceType::get({fir::SequenceType::getUnknownExtent()}, Element);
  return Emit.make<fir::CoordinateOp>(
      Emit.getRefType(Element), Emit.convert(Emit.getRefType(Vector), Array),
      Index);
}

class Outliner {
public:
  explicit Outliner(cuf::KernelOp Loop)
      : Loop(Loop), Host(Loop), Device(Loop) {}

  LogicalResult run() {
    createKernel();
    SetVector<Value> Outside;
    getUsedValuesDefinedAbove(Loop.getRegion(), Outside);
    for (const Value Each : Outside)
      import(Each);
    for (Value Each : Outside)
      replaceAllUsesInRegionWith(Each, Imported.lookup(Each), Loop.getRegion());
    if (failed(Status))
      return Status;
    for (const auto [Lower, Upper, Step] :
         llvm::zip(Loop.getLowerbound(), Loop.getUpperbound(), Loop.getStep()))
      Trips.push_back(Host.genExtentFromTriplet(Host.At, Lower, Upper, Step,
                                                Host.getIndexType()));
    const SmallVector<Value> Shape = chooseShape();
    emitNest(Shape);
    Kernel.setType(Host.getFunctionType(Entry->getArgumentTypes(), {}));
    Kernel.setAllArgAttrs(Attributes);
    Host.make<cuf::KernelLaunchOp>(SymbolRefAttr::get(Kernel), Shape[0],
                                   Shape[1], Shape[2], Shape[3], Shape[4],
                                   Shape[5], Value(), Loop.getStream(), Passed,
                                   nullptr, nullptr);
    for (const Reduction &Each : Reductions)
      finish(Each);
    Loop.erase();
    return success();
  }

private:
  struct Reduction {
    ReductionKind Kind;
    Type Of;
    Value Variable, Private, Partials;
  };

  /// It is named as nvfortran's are: `solve_42_gpu`.
  void createKernel() {
    auto Parent = Loop->getParentOfType<func::FuncOp>();
    auto Line = Loop.getLoc()->findInstanceOf<FileLineColLoc>();
    std::string Name =
        (Parent.getName() + "_" + Twine(Line ? Line.getLine() : 0) + "_gpu")
            .str();
    // A procedure may include one file twice.
    while (Host.getNamedFunction(Name))
      Name += "_";
    Kernel = Host.createFunction(Host.At, Name, Host.getFunctionType({}, {}));
    Kernel.setPublic();
    Kernel->setAttr(cuf::getProcAttrName(),
                    cuf::ProcAttributeAttr::get(Host.getContext(),
                                                cuf::ProcAttribute::Global));
    Entry = Kernel.addEntryBlock();
    Device.setInsertionPointToStart(Entry);
  }

  Value pass(Value V, bool IsOnDevice, StringRef Name = "") {
    NamedAttrList Own;
    if (IsOnDevice)
      Own.set(cuf::getDataAttrName(),
              cuf::DataAttributeAttr::get(Host.getContext(),
                                          cuf::DataAttribute::Device));
    Own.set("fir.bindc_name", Host.getStringAttr(Name));
    Attributes.push_back(Own.getDictionary(Host.getContext()));
    Passed.push_back(V);
    return Entry->addArgument(V.getType(), Host.At);
  }

  /// The kernel's counterpart of the host's value \p V.
  Value import(Value V) {
    if (Imported.contains(V))
      return Imported.lookup(V);
    Operation *From = V.getDefiningOp();
    if (auto Variable = dyn_cast_or_null<hlfir::DeclareOp>(From))
      Imported.map(Variable.getMemref(), importStorage(Variable));
    else if (!isa_and_nonnull<arith::ConstantOp, fir::ShapeOp, fir::ShiftOp,
                              fir::ShapeShiftOp, fir::DummyScopeOp,
                              fir::AssumedSizeExtentOp, fir::AddrOfOp,
                              fir::AllocaOp>(From)) {
      Imported.map(V, pass(V, fir::isa_ref_type(V.getType())));
      return Imported.lookup(V);
    }
    for (const Value Operand : From->getOperands())
      import(Operand);
    Device.clone(*From, Imported);
    return Imported.lookup(V);
  }

  Value importStorage(hlfir::DeclareOp Variable) {
    const Value Storage = Variable.getMemref();
    const Type Stored = fir::unwrapRefType(Storage.getType());
    const std::string Name = sourceName(Variable.getUniqName());
    auto Facts = cast<fir::FortranVariableOpInterface>(*Variable);
    if (Facts.isOptional())
      refuseInLoop("the optional argument '" + Name + "'");
    if (auto Box = dyn_cast<fir::BaseBoxType>(Stored))
      return importDescribed(Variable, Box, Name);
    if (fir::isa_trivial(Stored))
      if (const auto Kind = reductionOf(Variable, Loop)) {
        const Value Private = Device.make<fir::AllocaOp>(Stored);
        Device.make<fir::StoreOp>(emitIdentity(Device, *Kind, Stored), Private);
        Reductions.push_back({*Kind, Stored, Variable.getBase(), Private, {}});
        return Private;
      }
    const bool IsOnDevice = dataAttributeOf(Variable.getBase()).has_value();
    if (Storage.getDefiningOp<fir::AddrOfOp>() &&
        (Facts.isParameter() || IsOnDevice))
      return import(Storage);
    if (!IsOnDevice)
      checkPrivate(Variable, Name);
    return pass(Storage, IsOnDevice, Name);
  }

  /// An assumed-shape or polymorphic argument, a pointer or an allocatable.
  Value importDescribed(hlfir::DeclareOp Variable, fir::BaseBoxType Box,
                        const std::string &Name) {
    Value Descriptor = Variable.getMemref();
    const Type Data = fir::unwrapRefType(Box.getEleTy());
    const bool IsScalar = !isa<fir::SequenceType>(Data);
    if (IsScalar && fir::isa_trivial(Data) && isWrittenIn(Loop, Variable))
      refuseInLoop("an assignment to the pointer or allocatable '" + Name +
                   "'");
    const bool IsOnDevice = dataAttributeOf(Variable.getBase()).has_value();
    if (!IsScalar) {
      if (!IsOnDevice)
        refuseInLoop("the host array '" + Name + "'");
      return pass(Descriptor, true, Name);
    }
    // The kernel gets the scalar itself, and describes it anew.
    if (!IsOnDevice && isWrittenIn(Loop, Variable))
      refuseInLoop("an assignment to a part of the host variable '" + Name +
                   "'");
    const bool IsIndirect = fir::isa_ref_type(Descriptor.getType());
    if (IsIndirect)
      Descriptor = Host.make<fir::LoadOp>(Descriptor);
    const Value Address = Host.convert(Host.getRefType(Data),
                                       Host.make<fir::BoxAddrOp>(Descriptor));
    const Value Own =
        Device.make<fir::EmboxOp>(Box, pass(Address, IsOnDevice, Name));
    return IsIndirect ? Device.spill(Own) : Own;
  }

  /// Each thread has its own copy of a host variable.
  void checkPrivate(hlfir::DeclareOp Variable, const std::string &Name) {
    if (isa<fir::SequenceType>(
            fir::unwrapRefType(Variable.getMemref().getType())))
      refuseInLoop("the host array '" + Name + "'");
    else if (isCarried(Loop, Variable))
      Status = refuse(
          Host.At, "a `!$cuf kernel do` loop that carries the host scalar '" +
                       Name +
                       "' between iterations or out of the loop, unless it is "
                       "a reduction");
  }

  void refuseInLoop(const Twine &What) {
    Status = refuse(Host.At, What + " in a `!$cuf kernel do` loop");
  }

  /// The three sizes of the grid, and then of the block.
  SmallVector<Value> chooseShape() {
    SmallVector<Value> Sizes, Counts;
    for (const ValueRange Given : {Loop.getGrid(), Loop.getBlock()})
      for (const unsigned Axis : llvm::seq(Axes))
        Sizes.push_back(
            Axis >= Trips.size() ? Host.i32(1)
            : Axis < Given.size()
                ? Given[Axis]
                : Host.i32(Given.empty() ? abi::fortran::LaunchShape::Any : 1));
    for (const unsigned Axis : llvm::seq(Axes))
      Counts.push_back(Axis < Trips.size() ? Trips[Trips.size() - 1 - Axis]
                                           : Host.index(1));
    const Value Shape = Host.arrayOf(Host.getI32Type(), Sizes);
    Threads = Host.call("__cudasan_cuf_choose_shape",
                        {Shape, Host.arrayOf(Host.getI64Type(), Counts),
                         Host.i32(!Reductions.empty())},
                        Host.getI64Type());
    for (auto [Index, Size] : llvm::enumerate(Sizes))
      Size = Host.make<fir::LoadOp>(
          elementOf(Host, Host.getI32Type(), Shape, Host.index(int(Index))));
    return Sizes;
  }

  /// The kernel then has no loop on that axis, and takes far fewer registers.
  bool hasThreadForEachIteration(size_t Axis) {
    const ValueRange Grid = Loop.getGrid();
    return Reductions.empty() && Axis < Axes &&
           (Grid.empty() ||
            (Axis < Grid.size() && fir::getIntIfConstant(Grid[Axis]) ==
                                       abi::fortran::LaunchShape::Any));
  }

  /// Puts the launch in a loop that covers \p Count iterations on one axis.
  /// Returns the first iteration of each launch, as the kernel gets it.
  Value repeatLaunch(Value Count, Value Blocks, Value InBlock) {
    const auto AtLeastOne = [&](Value Size) -> Value {
      return Host.make<arith::MaxSIOp>(Host.convert(Host.getIndexType(), Size),
                                       Host.index(1));
    };
    const Value Last = Host.make<arith::SubIOp>(Count, Host.index(1));
    const Value Step =
        Host.make<arith::MulIOp>(AtLeastOne(Blocks), AtLeastOne(InBlock));
    auto Launches = Host.make<fir::DoLoopOp>(Host.index(0), Last, Step);
    Host.setInsertionPointToStart(Launches.getBody());
    return pass(Launches.getInductionVar(), false);
  }

  void emitNest(ArrayRef<Value> Shape) {
    const auto Positions = readPositions(Device);
    SmallVector<Value> Indices;
    Region &Body = Loop.getRegion();
    // Where each level's iteration ends. The kernel's end comes first.
    Block *const End = Kernel.addBlock();
    Block *Next = End;
    struct Level {
      Value Lower, Step, Count;
    };
    SmallVector<Level> Levels;
    for (const auto [Lower, Step, Count] :
         llvm::zip(Loop.getLowerbound(), Loop.getStep(), Trips))
      Levels.push_back({importBound(Lower), importBound(Step), import(Count)});
    for (const auto [Depth, Each] : llvm::enumerate(Levels)) {
      const size_t Axis = Levels.size() - 1 - Depth;
      const GridPosition Own =
          Axis < Axes ? Positions[Axis]
                      : GridPosition{Device.index(0), Device.index(1)};
      Block *Test = Kernel.addBlock(), *Inside = Kernel.addBlock(),
            *Latch = Kernel.addBlock();
      const Value Trip = Test->addArgument(Device.getIndexType(), Device.At);
      Value First = Own.Thread;
      if (hasThreadForEachIteration(Axis))
        First = Device.make<arith::AddIOp>(
            First, repeatLaunch(Trips[Depth], Shape[Axis], Shape[Axes + Axis]));
      Device.make<cf::BranchOp>(Test, First);
      Device.setInsertionPointToStart(Test);
      Device.make<cf::CondBranchOp>(
          Device.make<arith::CmpIOp>(arith::CmpIPredicate::slt, Trip,
                                     Each.Count),
          Inside, Next);
      Device.setInsertionPointToStart(Latch);
      if (hasThreadForEachIteration(Axis)) {
        Device.make<cf::BranchOp>(Next);
      } else {
        const Value Later = Device.make<arith::AddIOp>(Trip, Own.Threads);
        Device.make<cf::BranchOp>(Test, Later);
      }
      Device.setInsertionPointToStart(Inside);
      Indices.push_back(Device.make<arith::AddIOp>(
          Each.Lower, Device.make<arith::MulIOp>(Trip, Each.Step)));
      Next = Latch;
    }
    Device.make<cf::BranchOp>(&Body.front(), Indices);
    for (fir::FirEndOp Last : allOf<fir::FirEndOp>(Loop))
      if (Last->getParentOp() == Loop) {
        Device.setInsertionPoint(Last);
        Device.make<cf::BranchOp>(Next);
        Last.erase();
      }
    for (fir::AllocaOp Local : allOf<fir::AllocaOp>(Loop))
      if (Local->getOperands().empty())
        Local->moveBefore(&Entry->front());
    Kernel.getBlocks().splice(Kernel.end(), Body.getBlocks());
    Device.setInsertionPointToStart(End);
    storePartials(Positions);
    Device.make<func::ReturnOp>();
  }

  /// A constant stays one in the kernel.
  Value importBound(Value Bound) {
    const std::optional<int64_t> Known = fir::getIntIfConstant(Bound);
    return Known ? Device.index(*Known) : import(Bound);
  }

  Value sizeOf(Type Element) {
    return Host.convert(Host.getI64Type(),
                        elementOf(Host, Element, Host.null(), Host.index(1)));
  }

  void storePartials(const std::array<GridPosition, Axes> &Positions) {
    Value Thread = Device.index(0);
    for (const GridPosition &Each : llvm::reverse(Positions))
      Thread = Device.make<arith::AddIOp>(
          Device.make<arith::MulIOp>(Thread, Each.Threads), Each.Thread);
    for (Reduction &Each : Reductions) {
      Each.Partials = Host.call("__cudasan_cuf_new_partials",
                                {Threads, sizeOf(Each.Of), Host.where()},
                                Host.pointerType());
      Device.make<fir::StoreOp>(
          Device.make<fir::LoadOp>(Each.Private),
          elementOf(Device, Each.Of, pass(Each.Partials, true), Thread));
    }
  }

  /// Element 0 is the variable's old value. Adding each element to its parent
  /// in a binary heap keeps the rounding error as small as a GPU's tree does.
  void finish(const Reduction &R) {
    const Value Size = sizeOf(R.Of);
    const Value Stream = Host.orNull(Loop.getStream());
    const Value All =
        Host.call("__cudasan_cuf_gather",
                  {R.Variable, R.Partials, Threads, Size, Stream, Host.where()},
                  Host.pointerType());
    auto Tree =
        Host.make<fir::DoLoopOp>(Host.convert(Host.getIndexType(), Threads),
                                 Host.index(1), Host.index(-1));
    Host.setInsertionPointToStart(Tree.getBody());
    const Value Child = Tree.getInductionVar();
    const Value Parent = elementOf(
        Host, R.Of, All, Host.make<arith::ShRUIOp>(Child, Host.index(1)));
    const Value Left = Host.make<fir::LoadOp>(Parent);
    const Value Right =
        Host.make<fir::LoadOp>(elementOf(Host, R.Of, All, Child));
    Host.make<fir::StoreOp>(emitCombination(Host, R.Kind, Left, Right), Parent);
    Host.setInsertionPoint(Loop);
    Host.call("__cudasan_cuf_deliver", {R.Variable, All, Size, Host.where()});
  }

  cuf::KernelOp Loop;
  Emitter Host, Device;
  func::FuncOp Kernel;
  Block *Entry = nullptr;
  IRMapping Imported;
  SmallVector<Value> Passed;
  SmallVector<DictionaryAttr> Attributes;
  SmallVector<Reduction> Reductions;
  /// The host's counts: of each loop's iterations, and of the grid's threads.
  SmallVector<Value> Trips;
  Value Threads;
  LogicalResult Status = success();
};

} // namespace

LogicalResult outlineKernelLoops(ModuleOp Module) {
  for (const cuf::KernelOp Loop : allOf<cuf::KernelOp>(Module))
    if (failed(Outliner(Loop).run()))
      return failure();
  return success();
}

} // namespace cudasan::fortran
