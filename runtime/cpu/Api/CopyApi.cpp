// The calls that copy and fill memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "DriverEntry.h"

using namespace cudasan::cpu;

namespace {

bool isEmpty(cudaExtent E) { return !E.width || !E.height || !E.depth; }

/// The bytes from the first to the last of a box that is not empty.
size_t span(const cudaPitchedPtr &Side, cudaExtent E) {
  size_t Bytes = 0;
  require(!__builtin_mul_overflow(E.depth - 1, Side.ysize, &Bytes) &&
          !__builtin_add_overflow(Bytes, E.height - 1, &Bytes) &&
          !__builtin_mul_overflow(Bytes, Side.pitch, &Bytes) &&
          !__builtin_add_overflow(Bytes, E.width, &Bytes));
  return Bytes;
}

enum class Access : uint8_t { Read, Write };

/// Returns null for pageable memory. A box may not leave any other, except to
/// go on from one mapping of cuMemMap into the next.
const Region *regionOf(Call &Api, const cudaPitchedPtr &Side, cudaPos At,
                       cudaExtent E, Access Use) {
  require(Side.ptr);
  require((E.height == 1 && E.depth == 1) || At.x + E.width <= Side.pitch,
          cudaErrorInvalidPitchValue);
  require(E.depth == 1 || At.y + E.height <= Side.ysize);
  const char *First = firstByte(Side, At);
  const Region *Found = Api.Context.Known.containing(First);
  if (!Found)
    return nullptr;
  const size_t Bytes = span(Side, E);
  for (const Region *Part = Found;;) {
    require(Part->IsAccessible && (Use == Access::Read || !Part->IsReadOnly));
    const char *End = Part->Begin + Part->Size;
    if (Bytes <= static_cast<size_t>(End - First))
      return Found;
    Part = Api.Context.Known.startingAt(End);
    require(Found->From == Origin::Mapped && at(Part).From == Origin::Mapped);
  }
}

cudaPitchedPtr pitched(const void *Pointer, size_t Pitch, size_t Width,
                       size_t Height) {
  return {const_cast<void *>(Pointer), Pitch, Width, Height};
}

CopyWork copy2D(Call &Api, void *To, size_t ToPitch, const void *From,
                size_t FromPitch, size_t Width, size_t Height,
                cudaMemcpyKind Kind) {
  cudaMemcpy3DParms Shape = {};
  Shape.dstPtr = pitched(To, ToPitch, Width, Height);
  Shape.srcPtr = pitched(From, FromPitch, Width, Height);
  Shape.extent = {Width, Height, 1};
  Shape.kind = Kind;
  return copy3D(Api, &Shape);
}

CopyWork copyPeer(Call &Api, void *To, int ToDevice, const void *From,
                  int FromDevice, size_t Size) {
  requireDevice(ToDevice | FromDevice);
  return copy1D(Api, To, From, Size, cudaMemcpyDeviceToDevice);
}

CopyWork copy3DPeer(Call &Api, const cudaMemcpy3DPeerParms *Given) {
  const cudaMemcpy3DPeerParms &P = at(Given);
  requireDevice(P.dstDevice | P.srcDevice);
  const cudaMemcpy3DParms Shape = {
      P.srcArray, P.srcPos, P.srcPtr, P.dstArray,
      P.dstPos,   P.dstPtr, P.extent, cudaMemcpyDeviceToDevice};
  return copy3D(Api, &Shape);
}

/// \p HostKind is the one direction, besides between devices, that it allows.
char *partOfSymbol(Call &Api, const void *Symbol, size_t Size, size_t Offset,
                   cudaMemcpyKind Kind, cudaMemcpyKind HostKind) {
  const cudasan::abi::cpu::Variable &V = Api.Context.Code.symbol(Symbol);
  require(Offset <= V.Size && Size <= V.Size - Offset);
  require(Kind == HostKind || Kind == cudaMemcpyDeviceToDevice ||
              Kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  return static_cast<char *>(V.Address) + Offset;
}

void requireFillable(Call &Api, const cudaPitchedPtr &To, cudaExtent Bytes) {
  if (isEmpty(Bytes))
    return;
  require(Bytes.width <= To.pitch || (Bytes.height == 1 && Bytes.depth == 1));
  require(regionOf(Api, To, {}, Bytes, Access::Write));
}

FillWork fill3D(Call &Api, cudaPitchedPtr To, int Value, cudaExtent E) {
  requireFillable(Api, To, E);
  return {{To.ptr, To.pitch, static_cast<uint8_t>(Value), 1, E.width, E.height},
          E.depth,
          To.pitch * To.ysize};
}

FillWork fill2D(Call &Api, void *To, size_t Pitch, int Value, size_t Width,
                size_t Height) {
  return fill3D(Api, pitched(To, Pitch, Width, Height), Value,
                {Width, Height, 1});
}

FillWork fill1D(Call &Api, void *To, int Value, size_t Size) {
  return fill2D(Api, To, Size, Value, Size, 1);
}

/// Whether a blocking copy or set may return before it is done with \p R.
bool mayLag(const Region *R) {
  return R && R->isDeviceOnly() && !R->SyncsMemoryOperations;
}

/// Which calls wait is as in CUDA's "API synchronization behavior".
void transfer(Call &Api, CopyWork W, cudaStream_t Stream, bool IsAsync) {
  cudaMemcpy3DParms &S = W.Shape;
  if (isEmpty(S.extent))
    return;
  const char *Source = firstByte(S.srcPtr, S.srcPos);
  const Region *From = Api.Context.Known.containing(Source);
  const Region *To =
      Api.Context.Known.containing(firstByte(S.dstPtr, S.dstPos));
  bool Waits = !IsAsync && !(mayLag(From) && mayLag(To));
  if (IsAsync && !Api.usableStream(Stream).capture()) {
    // Pageable memory is the caller's again when the call returns.
    constexpr size_t MostStagedBytes = 64 << 10;
    const size_t Bytes = span(S.srcPtr, S.extent);
    const bool IsBetweenHosts =
        To && To->isOnHost() && (!From || From->isOnHost());
    Waits = !To || IsBetweenHosts || (!From && Bytes > MostStagedBytes);
    if (!Waits && !From) {
      W.Staged = std::make_shared<std::vector<char>>(Source, Source + Bytes);
      S.srcPtr.ptr = W.Staged->data();
      S.srcPos = {};
    }
  }
  Api.submit(Stream, std::move(W),
             Waits ? Runner::Caller : Runner::CallerIfReady);
}

void transfer(Call &Api, FillWork W, cudaStream_t Stream, bool IsAsync) {
  if (isEmpty({W.Shape.width, W.Shape.height, W.Slices}))
    return;
  const bool Waits =
      !IsAsync && !mayLag(Api.Context.Known.containing(W.Shape.dst));
  Api.submit(Stream, W, Waits ? Runner::Caller : Runner::CallerIfReady);
}

/// The two calls for the work that \p Describe makes of their arguments.
template <auto Describe> struct Transfer;
template <class Kind, class... Arguments,
          Kind (*Describe)(Call &, Arguments...)>
struct Transfer<Describe> {
  static void blocking(Call &Api, Arguments... Given) {
    transfer(Api, Describe(Api, Given...), nullptr, false);
  }
  static void async(Call &Api, Arguments... Given, cudaStream_t Stream) {
    transfer(Api, Describe(Api, Given...), Stream, true);
  }
};

} // namespace

namespace cudasan::cpu {

CopyWork copy3D(Call &Api, const cudaMemcpy3DParms *Shape) {
  const cudaMemcpy3DParms &S = at(Shape);
  require(!S.srcArray && !S.dstArray);
  require(static_cast<unsigned>(S.kind) <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  if (isEmpty(S.extent))
    return {S};
  const Region *From =
      regionOf(Api, S.srcPtr, S.srcPos, S.extent, Access::Read);
  const Region *To = regionOf(Api, S.dstPtr, S.dstPos, S.extent, Access::Write);
  // A side that is said to be the device's cannot be pageable.
  require(From || (S.kind != cudaMemcpyDeviceToHost &&
                   S.kind != cudaMemcpyDeviceToDevice));
  require(To || (S.kind != cudaMemcpyHostToDevice &&
                 S.kind != cudaMemcpyDeviceToDevice));
  return {S};
}

CopyWork copy1D(Call &Api, void *To, const void *From, size_t Size,
                cudaMemcpyKind Kind) {
  return copy2D(Api, To, Size, From, Size, Size, 1, Kind);
}

CopyWork copyToSymbol(Call &Api, const void *Symbol, const void *From,
                      size_t Size, size_t Offset, cudaMemcpyKind Kind) {
  return copy1D(
      Api,
      partOfSymbol(Api, Symbol, Size, Offset, Kind, cudaMemcpyHostToDevice),
      From, Size, Kind);
}

CopyWork copyFromSymbol(Call &Api, void *To, const void *Symbol, size_t Size,
                        size_t Offset, cudaMemcpyKind Kind) {
  return copy1D(
      Api, To,
      partOfSymbol(Api, Symbol, Size, Offset, Kind, cudaMemcpyDeviceToHost),
      Size, Kind);
}

FillWork fillOf(Call &Api, const cudaMemsetParams *Shape) {
  const cudaMemsetParams &S = at(Shape);
  size_t Bytes = 0;
  require((S.elementSize == 1 || S.elementSize == 2 || S.elementSize == 4) &&
          !__builtin_mul_overflow(S.width, S.elementSize, &Bytes) &&
          reinterpret_cast<uintptr_t>(S.dst) % S.elementSize == 0);
  requireFillable(Api, pitched(S.dst, S.pitch, Bytes, S.height),
                  {Bytes, S.height, 1});
  return {S};
}

} // namespace cudasan::cpu

#define CUDASAN_TRANSFER(Name, Describe)                                       \
  CUDASAN_EXPORT_BOTH(Name, _ptds, Transfer<Describe>::blocking);              \
  CUDASAN_EXPORT_BOTH(Name##Async, _ptsz, Transfer<Describe>::async)

CUDASAN_TRANSFER(cudaMemcpy, copy1D);
CUDASAN_TRANSFER(cudaMemcpy2D, copy2D);
CUDASAN_TRANSFER(cudaMemcpy3D, copy3D);
CUDASAN_TRANSFER(cudaMemcpyPeer, copyPeer);
CUDASAN_TRANSFER(cudaMemcpy3DPeer, copy3DPeer);
CUDASAN_TRANSFER(cudaMemcpyToSymbol, copyToSymbol);
CUDASAN_TRANSFER(cudaMemcpyFromSymbol, copyFromSymbol);
CUDASAN_TRANSFER(cudaMemset, fill1D);
CUDASAN_TRANSFER(cudaMemset2D, fill2D);
CUDASAN_TRANSFER(cudaMemset3D, fill3D);

// The driver API.

namespace {

template <cudaMemcpyKind Kind>
CopyWork copyOfKind(Call &Api, void *To, const void *From, size_t Size) {
  return copy1D(Api, To, From, Size, Kind);
}

CopyWork copyBetweenContexts(Call &Api, void *To, CUcontext ToContext,
                             const void *From, CUcontext FromContext,
                             size_t Size) {
  Api.named(ToContext);
  Api.named(FromContext);
  return copy1D(Api, To, From, Size, cudaMemcpyDeviceToDevice);
}

const void *pointerOf(CUmemorytype Type, const void *Host, CUdeviceptr Device) {
  require(Type == CU_MEMORYTYPE_HOST || Type == CU_MEMORYTYPE_DEVICE ||
          Type == CU_MEMORYTYPE_UNIFIED);
  return Type == CU_MEMORYTYPE_HOST ? Host : reinterpret_cast<void *>(Device);
}

/// The fields that the driver's descriptions of 2D and 3D copies share.
template <class Parameters> cudaMemcpy3DParms planeOf(const Parameters &P) {
  cudaMemcpy3DParms S = {};
  S.srcPtr = pitched(pointerOf(P.srcMemoryType, P.srcHost, P.srcDevice),
                     P.srcPitch, P.WidthInBytes, P.Height);
  S.dstPtr = pitched(pointerOf(P.dstMemoryType, P.dstHost, P.dstDevice),
                     P.dstPitch, P.WidthInBytes, P.Height);
  S.srcPos = {P.srcXInBytes, P.srcY, 0};
  S.dstPos = {P.dstXInBytes, P.dstY, 0};
  S.extent = {P.WidthInBytes, P.Height, 1};
  const bool IsFromHost = P.srcMemoryType == CU_MEMORYTYPE_HOST;
  if (P.srcMemoryType == CU_MEMORYTYPE_UNIFIED ||
      P.dstMemoryType == CU_MEMORYTYPE_UNIFIED)
    S.kind = cudaMemcpyDefault;
  else if (P.dstMemoryType == CU_MEMORYTYPE_HOST)
    S.kind = IsFromHost ? cudaMemcpyHostToHost : cudaMemcpyDeviceToHost;
  else
    S.kind = IsFromHost ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToDevice;
  return S;
}

CopyWork copyPlane(Call &Api, const CUDA_MEMCPY2D *Given) {
  const cudaMemcpy3DParms S = planeOf(at(Given));
  return copy3D(Api, &S);
}

template <class Parameters>
CopyWork copyBox(Call &Api, const Parameters *Given) {
  cudaMemcpy3DParms S = planeOf(at(Given));
  S.srcPtr.ysize = Given->srcHeight;
  S.dstPtr.ysize = Given->dstHeight;
  S.srcPos.z = Given->srcZ;
  S.dstPos.z = Given->dstZ;
  S.extent.depth = Given->Depth;
  return copy3D(Api, &S);
}

template <class Element>
FillWork fillRows(Call &Api, void *To, size_t Pitch, Element Value,
                  size_t Width, size_t Height) {
  require(Height <= 1 || Pitch % sizeof Value == 0);
  const cudaMemsetParams Shape = {To,           Pitch, Value,
                                  sizeof Value, Width, Height};
  return fillOf(Api, &Shape);
}

template <class Element>
FillWork fillElements(Call &Api, void *To, Element Value, size_t Count) {
  return fillRows(Api, To, 0, Value, Count, 1);
}

} // namespace

CopyWork cudasan::cpu::driverCopy3D(Call &Api, const CUDA_MEMCPY3D *Shape) {
  return copyBox(Api, Shape);
}

CUDASAN_CU_BOTH(cuMemcpy, , _ptds, 4000,
                Transfer<copyOfKind<cudaMemcpyDefault>>::blocking);
CUDASAN_CU_BOTH(cuMemcpyAsync, , _ptsz, 4000,
                Transfer<copyOfKind<cudaMemcpyDefault>>::async);
CUDASAN_CU_BOTH(cuMemcpyHtoD, _v2, _ptds, 3020,
                Transfer<copyOfKind<cudaMemcpyHostToDevice>>::blocking);
CUDASAN_CU_BOTH(cuMemcpyHtoDAsync, _v2, _ptsz, 3020,
                Transfer<copyOfKind<cudaMemcpyHostToDevice>>::async);
CUDASAN_CU_BOTH(cuMemcpyDtoH, _v2, _ptds, 3020,
                Transfer<copyOfKind<cudaMemcpyDeviceToHost>>::blocking);
CUDASAN_CU_BOTH(cuMemcpyDtoHAsync, _v2, _ptsz, 3020,
                Transfer<copyOfKind<cudaMemcpyDeviceToHost>>::async);
CUDASAN_CU_BOTH(cuMemcpyDtoD, _v2, _ptds, 3020,
                Transfer<copyOfKind<cudaMemcpyDeviceToDevice>>::blocking);
CUDASAN_CU_BOTH(cuMemcpyDtoDAsync, _v2, _ptsz, 3020,
                Transfer<copyOfKind<cudaMemcpyDeviceToDevice>>::async);
CUDASAN_CU_BOTH(cuMemcpyPeer, , _ptds, 4000,
                Transfer<copyBetweenContexts>::blocking);
CUDASAN_CU_BOTH(cuMemcpyPeerAsync, , _ptsz, 4000,
                Transfer<copyBetweenContexts>::async);
CUDASAN_CU_BOTH(cuMemcpy2D, _v2, _ptds, 3020, Transfer<copyPlane>::blocking);
CUDASAN_CU_BOTH(cuMemcpy2DAsync, _v2, _ptsz, 3020, Transfer<copyPlane>::async);
CUDASAN_CU_BOTH(cuMemcpy3D, _v2, _ptds, 3020, Transfer<driverCopy3D>::blocking);
CUDASAN_CU_BOTH(cuMemcpy3DAsync, _v2, _ptsz, 3020,
                Transfer<driverCopy3D>::async);
CUDASAN_CU_BOTH(cuMemcpy3DPeer, , _ptds, 4000,
                Transfer<copyBox<CUDA_MEMCPY3D_PEER>>::blocking);
CUDASAN_CU_BOTH(cuMemcpy3DPeerAsync, , _ptsz, 4000,
                Transfer<copyBox<CUDA_MEMCPY3D_PEER>>::async);
CUDASAN_CU_BOTH(cuMemcpy2DUnaligned, _v2, _ptds, 3020,
                Transfer<copyPlane>::blocking);

#define CUDASAN_SETS(Shape, Describe)                                          \
  CUDASAN_CU_BOTH(cuMemset##Shape, _v2, _ptds, 3020,                           \
                  Transfer<Describe>::blocking);                               \
  CUDASAN_CU_BOTH(cuMemset##Shape##Async, , _ptsz, 3020,                       \
                  Transfer<Describe>::async)
CUDASAN_SETS(D8, fillElements<uint8_t>);
CUDASAN_SETS(D2D8, fillRows<uint8_t>);
CUDASAN_SETS(D16, fillElements<uint16_t>);
CUDASAN_SETS(D2D16, fillRows<uint16_t>);
CUDASAN_SETS(D32, fillElements<uint32_t>);
CUDASAN_SETS(D2D32, fillRows<uint32_t>);
