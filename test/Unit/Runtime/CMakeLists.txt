# Tests the host runtime up to its Session, on fake devices.
cudasan_add_unit_test(runtime-tests
  SOURCES
    AdoptionTest.cpp
    AllocationTableTest.cpp
    BlockingTest.cpp
    CheckerTablesTest.cpp
    ContextsTest.cpp
    DeviceLimitsTest.cpp
    DiagnosisTest.cpp
    EntryLoaderTest.cpp
    ExitTest.cpp
    FailedLaunchesTest.cpp
    FakeDevice.cpp
    FakeGpu.cpp
    FaultChannelTest.cpp
    FreesTest.cpp
    GraphMemoryTest.cpp
    GraphsTest.cpp
    HostCallTest.cpp
    LaunchBoundsTest.cpp
    LaunchesTest.cpp
    MemoryBudgetTest.cpp
    ObjectMapTest.cpp
    OptionsTest.cpp
    OrderedMemoryTest.cpp
    OverlapTest.cpp
    PoolsTest.cpp
    QuarantineTest.cpp
    RangesTest.cpp
    ReporterTest.cpp
    SessionFixture.cpp
    ShadowTableTest.cpp
    SharedShadowTest.cpp
    StatisticsTest.cpp
    StreamLaunchesTest.cpp
    StreamOrderTest.cpp
    StressTest.cpp
    UsesTest.cpp
    WatchdogTest.cpp
    WriteQueueTest.cpp
  LIBRARIES cudasan-host-session cudasan-host-checks cudasan-host-core cudasan-host-support
    cudasan-report)
# Optimising the tests would take longer than running them.
target_compile_options(runtime-tests PRIVATE -O0)
set_target_properties(runtime-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
