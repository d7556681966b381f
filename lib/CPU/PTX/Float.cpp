// Floating-point arithmetic.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Formats.h"
#include "llvm/IR/Module.h"

#include <cmath>

using namespace llvm;

namespace cudasan::cpu {

/// There is no wider type to round a double from, so the runtime sets the mode.
static Value *callRounded(Operation &Op, StringRef Name, Rounding Mode,
                          ArrayRef<Value *> Inputs) {
  SmallVector<Value *, 4> Arguments(Inputs);
  Arguments.push_back(Op.getInt32(uint32_t(Mode)));
  SmallVector<Type *, 4> Types(Inputs.size(), Op.getDoubleTy());
  Types.push_back(Op.getInt32Ty());
  FunctionCallee Callee = Op.GetInsertBlock()->getModule()->getOrInsertFunction(
      ("__cudasan_cpu_rounded_" + Name).str(),
      FunctionType::get(Op.getDoubleTy(), Types, false));
  auto *Declaration = cast<Function>(Callee.getCallee());
  Declaration->setDoesNotAccessMemory();
  Declaration->setDoesNotThrow();
  Declaration->setWillReturn();
  return Op.CreateCall(Callee, Arguments);
}

/// An instruction with a rounding modifier is never fused with its neighbour,
/// which the host's code generator might otherwise do.
static Value *unfused(Operation &Op, Value *Number) {
  return Op.CreateArithmeticFence(Number, Number->getType());
}

static Value *emitNative(Operation &Op, StringRef Name, ArrayRef<Value *> In) {
  if (Name == "add")
    return Op.CreateFAdd(In[0], In[1]);
  if (Name == "mul")
    return Op.CreateFMul(In[0], In[1]);
  if (Name == "div")
    return Op.CreateFDiv(In[0], In[1]);
  return Op.CreateIntrinsic(
      In[0]->getType(), Name == "fma" ? Intrinsic::fma : Intrinsic::sqrt, In);
}

/// A double that rounds to \p Result as the exact value does. Products of
/// floats are exact in it, and their quotients and roots are never close enough
/// to a float to mislead. Of operations on doubles, it serves only for sums.
static Value *emitWide(Operation &Op, StringRef Name, DataType Result,
                       Rounding Mode, SmallVector<Value *, 3> In) {
  for (Value *&Input : In)
    Input = toDouble(Op, Input);
  if (Name == "fma")
    In = {Op.CreateFMul(In[0], In[1]), In[2]};
  else if (Name != "add")
    return emitNative(Op, Name, In);
  if (Mode != Rounding::Down)
    return emitSumFor(Op, In[0], In[1], Result, Mode);
  // Only in this mode is x - x a negative zero.
  return Op.CreateFNeg(emitSumFor(Op, Op.CreateFNeg(In[0]),
                                  Op.CreateFNeg(In[1]), Result, Rounding::Up));
}

/// \p Name is add, mul, fma, div or sqrt.
static void emitRounded(Operation &Op, StringRef Name, Format As,
                        SmallVector<Value *, 3> In) {
  std::optional<Rounding> Stated = takeRounding(Op);
  Rounding Mode = Stated.value_or(Rounding::Nearest);
  Value *Number;
  if (Mode != Rounding::Nearest && As.Type.is(DataType::Double) &&
      Name != "add") {
    Number = callRounded(Op, Name, Mode, In);
  } else if (Mode != Rounding::Nearest ||
             (Name == "fma" && As.Type.Bits == 16)) {
    Number = emitWide(Op, Name, As.Type, Mode, In);
  } else {
    bool MayFuse = Stated && As.Type.Bits > 16;
    if (MayFuse && Name == "add")
      In = {unfused(Op, In[0]), unfused(Op, In[1])};
    Number = emitNative(Op, Name, In);
    if (MayFuse && Name == "mul")
      Number = unfused(Op, Number);
  }
  Op.result(encode(Op, applyClamp(Op, Number), As, Mode));
}

static void arithmetic(Operation &Op) {
  Format As = takeFormat(Op);
  Value *A = readFloat(Op, 1, As), *B = readFloat(Op, 2, As);
  if (Op.name() == "sub")
    emitRounded(Op, "add", As, {A, Op.CreateFNeg(B)});
  else if (Op.name() == "fma" || Op.name() == "mad")
    emitRounded(Op, "fma", As, {A, B, readFloat(Op, 3, As)});
  else
    emitRounded(Op, Op.name(), As, {A, B});
}

static void divide(Operation &Op) {
  Format As = takeFormat(Op);
  Value *A = readFloat(Op, 1, As), *B = readFloat(Op, 2, As);
  if (Op.takeAny({"approx", "full"}) == "approx") {
    // It multiplies by a reciprocal, which is flushed if it is subnormal.
    Value *Infinite = Op.CreateCopySign(numberLike(B, INFINITY), B);
    B = Op.CreateSelect(
        Op.CreateFCmpOGT(magnitude(Op, B), numberLike(B, 0x1p126)), Infinite,
        B);
  }
  emitRounded(Op, "div", As, {A, B});
}

static void squareRoot(Operation &Op) {
  Format As = takeFormat(Op);
  Op.ignore({"approx"});
  emitRounded(Op, "sqrt", As, {readFloat(Op, 1, As)});
}

/// rcp and rsqrt.
static void reciprocal(Operation &Op) {
  Format As = takeFormat(Op);
  Value *Bits = Op.read(1, As.Type);
  if (!Op.take("approx")) {
    Value *A = decode(Op, Bits, As);
    if (Op.name() == "rsqrt")
      Op.refuse();
    return emitRounded(Op, "div", As, {numberLike(A, 1), A});
  }
  // The hardware's first guess at a double has only the upper word.
  bool IsGuess = As.Type.is(DataType::Double) && As.Flushes;
  auto Cut = [&](Value *Bits) {
    return IsGuess ? Op.CreateAnd(Bits, ~uint64_t(UINT32_MAX)) : Bits;
  };
  Value *A = decode(Op, Cut(Bits), As);
  if (Op.name() == "rsqrt")
    A = Op.CreateUnaryIntrinsic(Intrinsic::sqrt, toDouble(Op, A));
  Op.result(Cut(encode(Op, Op.CreateFDiv(numberLike(A, 1), A), As)));
}

template <Intrinsic::ID Id> static void approximate(Operation &Op) {
  Format As = takeFormat(Op);
  Op.require({"approx"});
  Op.result(encode(Op, Op.CreateUnaryIntrinsic(Id, readFloat(Op, 1, As)), As));
}

static void changeSign(Operation &Op) {
  Format As = takeFormat(Op);
  Value *A = readFloat(Op, 1, As);
  Op.result(
      encode(Op, Op.name() == "neg" ? Op.CreateFNeg(A) : magnitude(Op, A), As));
}

/// The sign comes from the first source.
static void copySign(Operation &Op) {
  Format As{Op.takeType(DataType::Single | DataType::Double)};
  Op.result(Op.CreateCopySign(readFloat(Op, 2, As), readFloat(Op, 1, As)));
}

static void extreme(Operation &Op) {
  Format As = takeFormat(Op);
  bool IsMin = Op.name() == "min", Absolute = Op.take("abs");
  Intrinsic::ID Choose =
      Op.take("NaN") ? (IsMin ? Intrinsic::minimum : Intrinsic::maximum)
                     : (IsMin ? Intrinsic::minimumnum : Intrinsic::maximumnum);
  auto Source = [&](unsigned Index) {
    Value *Number = readFloat(Op, Index, As);
    return Absolute ? magnitude(Op, Number) : Number;
  };
  Value *Chosen = Op.CreateBinaryIntrinsic(Choose, Source(1), Source(2));
  if (Op.operandCount() > 3)
    Chosen = Op.CreateBinaryIntrinsic(Choose, Chosen, Source(3));
  if (Op.take("xorsign")) {
    Value *Signs = Op.CreateXor(Op.read(1, As.Type), Op.read(2, As.Type));
    Chosen = Op.CreateCopySign(Chosen, decode(Op, Signs, As));
  }
  Op.result(encode(Op, Chosen, As));
}

ArrayRef<Handler> floatHandlers() {
  constexpr unsigned Float = DataType::Float;
  static const Handler Handlers[] = {
      {"abs", changeSign, Float},
      {"add", arithmetic, Float},
      {"copysign", copySign},
      {"cos", approximate<Intrinsic::cos>},
      {"div", divide, Float},
      {"ex2", approximate<Intrinsic::exp2>},
      {"fma", arithmetic},
      {"lg2", approximate<Intrinsic::log2>},
      {"mad", arithmetic, Float},
      {"max", extreme, Float},
      {"min", extreme, Float},
      {"mul", arithmetic, Float},
      {"neg", changeSign, Float},
      {"rcp", reciprocal},
      {"rsqrt", reciprocal},
      {"sin", approximate<Intrinsic::sin>},
      {"sqrt", squareRoot},
      {"sub", arithmetic, Float},
      {"tanh", approximate<Intrinsic::tanh>},
  };
  return Handlers;
}

} // namespace cudasan::cpu
