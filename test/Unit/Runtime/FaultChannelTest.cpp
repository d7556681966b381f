// Tests when notes are blamed, and when recovered faults are taken.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Core/FaultChannel.h"
#include "FakeDevice.h"

#include <gmock/gmock.h>

using namespace testing;

namespace cudasan {
namespace {

class Faults : public Test {
protected:
  abi::FaultRecords &records() const {
    return *reinterpret_cast<abi::FaultRecords *>(Channel.address());
  }

  void enableRecovery() {
    Channel.enableRecovery(reinterpret_cast<uint64_t>(&Recovery));
    Gpu->finishWrites();
  }
  const abi::FaultRecord *fail(uint32_t Site, uint64_t Times) {
    auto *Next = reinterpret_cast<abi::FaultRecord *>(Recovery.Records) +
                 Recovery.SiteCount++;
    Recovery.Counts[Site] = Times;
    Next->Complete = Site + 1;
    return Next;
  }
  FaultChannel::Counts counts() const { return Channel.countReader(Gpu)(); }
  std::vector<FaultChannel::Recovered> takeRecovered(Moment When) {
    if (!Channel.hasDueSites(When))
      return {};
    return Channel.takeRecovered(counts());
  }

  std::shared_ptr<FakeGpu> Fake = std::make_shared<FakeGpu>();
  std::shared_ptr<Device> Gpu = openFakeDevice(Fake);
  FaultChannel Channel{*Gpu};
  abi::RecoveryState Recovery = {};
};

TEST_F(Faults, ANoteIsBlamedOnceTheHardwareHasRefusedItsAddress) {
  abi::FaultRecord &Note = records().Notes[3];
  Note.Position = Base;
  Note.Complete = 1;
  EXPECT_EQ(Channel.takeFatal(), nullptr);
  Fake->HasFaulted = true;
  EXPECT_EQ(Channel.takeFatal(), &Note);
  EXPECT_EQ(Channel.takeFatal(), nullptr);
}

TEST_F(Faults, ANoteOnMappedMemoryIsNotBlamed) {
  records().Notes[0].Position = Base;
  records().Notes[0].Complete = 1;
  Fake->Program->add({Base, 16, MemoryKind::Device, true});
  Fake->HasFaulted = true;
  EXPECT_EQ(Channel.takeFatal(), nullptr);
}

TEST_F(Faults, RecoveredOnesWaitForTheirCountsAndComeInOrder) {
  enableRecovery();
  const auto *First = fail(200, 5), *Second = fail(7, 1);
  EXPECT_THAT(takeRecovered(Moment::Running), IsEmpty());
  EXPECT_THAT(takeRecovered(Moment::AfterWait),
              ElementsAre(FieldsAre(First, 5), FieldsAre(Second, 1)));
  EXPECT_THAT(takeRecovered(Moment::AfterWait), IsEmpty());

  Recovery.Counts[7] = 9;
  Recovery.Unrecorded = 2;
  EXPECT_THAT(Channel.takeTotals(counts()),
              FieldsAre(ElementsAre(FieldsAre(Second, 9)), 2));
  EXPECT_THAT(Channel.takeTotals(counts()), FieldsAre(IsEmpty(), 0));
}

TEST_F(Faults, RecoveredOnesOutliveTheirContext) {
  enableRecovery();
  const auto *Only = fail(0, 5);
  Fake->IsAlive = false;
  EXPECT_THAT(takeRecovered(Moment::Running), ElementsAre(FieldsAre(Only, 0)));
  EXPECT_EQ(Fake->UsesWhileDead, 0);
}

TEST_F(Faults, EveryRecordCanBeUsed) {
  enableRecovery();
  for (uint32_t Site = 0; Site < abi::MostRecoveredSites; ++Site)
    fail(Site, 1);
  EXPECT_THAT(takeRecovered(Moment::Ending), SizeIs(abi::MostRecoveredSites));
}

} // namespace
} // namespace cudasan
