// Tests the reports that invented fault records become.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Checks/Faults/DiagnoseFault.h"

#include <algorithm>
#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

constexpr int64_t Begin = 1 << 30;

class Diagnosis : public Test {
protected:
  Diagnosis() {
    Fault->Object = {Begin, Begin + 16};
    Fault->Root = Begin;
    Fault->Position = Begin + 20;
    setText("AWRITE|Ry|Fstore|Pa.h|D/src|L4:30|S|Ffill(int*)|Pa.cu|L9|");
  }
  void setText(std::string Fields) {
    std::replace(Fields.begin(), Fields.end(), '|', '\0');
    Fault->TextLength = Fields.copy(Fault->Text, sizeof Fault->Text);
  }
  void remember(uint64_t At, uint64_t Size, const HostCall *FreedBy = nullptr) {
    Table.insert({At, Size, MemoryKind::Device, 1, &Malloc, FreedBy,
                  Source::Plain, FreedBy ? State::Held : State::Live});
  }
  Report diagnose() const { return diagnoseFault(*Fault, 3, Table, Suspects); }

  const HostCall Malloc = {"cudaMalloc", {}}, Free = {"cudaFree", {}};
  std::unique_ptr<abi::FaultRecord> Fault =
      std::make_unique<abi::FaultRecord>();
  AllocationTable Table;
  std::vector<LaunchRecord> Suspects;
};

TEST_F(Diagnosis, OverflowOfABlockThatWasFreedAfterwards) {
  remember(Begin, 16, &Free);
  const Report R = diagnose();
  EXPECT_EQ(R.Kind, ErrorKind::OutOfBounds);
  EXPECT_THAT(R.BadAccess, Optional(FieldsAre("WRITE", "global", _, _, _, 3)));
  EXPECT_THAT(R.Near, Optional(FieldsAre("allocation", 16, 20, "y")));
  EXPECT_THAT(R.Where,
              ElementsAre(FieldsAre("store", "a.h", "/src", 4, 30, true),
                          FieldsAre("fill(int*)", "a.cu", "", 9, 0, false)));
  EXPECT_EQ(R.Kernel, "fill(int*)");
  EXPECT_TRUE(R.Allocated);
  EXPECT_FALSE(R.Freed);
}

TEST_F(Diagnosis, SwappedBoundsAreAFreedBlock) {
  remember(Begin, 16, &Free);
  Fault->Object = {Begin + 16, Begin};
  const Report R = diagnose();
  EXPECT_EQ(R.Kind, ErrorKind::UseAfterFree);
  EXPECT_TRUE(R.Freed);
}

TEST_F(Diagnosis, ALaterBlockAtTheAddressLendsNoHistory) {
  remember(Begin, 64);
  EXPECT_FALSE(diagnose().Allocated);
}

TEST_F(Diagnosis, NullIsAWildPointer) {
  Fault->Object = {abi::NullLimit, 0};
  const Report R = diagnose();
  EXPECT_EQ(R.Kind, ErrorKind::WildPointer);
  EXPECT_FALSE(R.Near);
}

TEST_F(Diagnosis, AnArgumentThatPointsElsewhereIsNotNamed) {
  Fault->Root = Begin - 4;
  EXPECT_THAT(diagnose().Near, Optional(FieldsAre(_, _, _, "")));
}

TEST_F(Diagnosis, AStaticObjectHasAnOffsetAndNoAddress) {
  Fault->Root = abi::staticRoot(7);
  Fault->Object = {0, 64};
  Fault->Position = -4;
  setText("Mshared|Ovariable 'tile'|AREAD|Rp|");
  const Report R = diagnose();
  EXPECT_EQ(R.Kind, ErrorKind::OutOfBounds);
  EXPECT_THAT(R.BadAccess, Optional(FieldsAre("READ", "shared", _, _, _, _)));
  EXPECT_THAT(R.Near, Optional(FieldsAre("variable 'tile'", 64, -4, "")));
  EXPECT_FALSE(R.Address);
}

TEST_F(Diagnosis, TextMayBeCutAnywhere) {
  while (Fault->TextLength--)
    for (const Frame &F : diagnose().Where)
      EXPECT_THAT(F.Function, AnyOf("store", "fill(int*)"));

  setText("Pno frame yet|Fstore|F" + std::string(sizeof Fault->Text, 'x'));
  Fault->TextLength = UINT32_MAX;
  EXPECT_THAT(diagnose().Where,
              ElementsAre(FieldsAre("store", "", _, _, _, _)));
}

TEST_F(Diagnosis, AFewLaunchesAreShown) {
  const std::string Kernel = "_Z5scalePf";
  const HostCall Calls[6];
  for (const HostCall &Call : Calls)
    Suspects.push_back({&Kernel, 0, 0, {}, {}, &Call});
  const Report R = diagnose();
  EXPECT_EQ(R.Kernel, "scale(float*)");
  EXPECT_EQ(R.Launches.size(), 4U);
}

} // namespace
} // namespace cudasan
