# Tests how reports are rendered, with no runtime and no device.
cudasan_add_unit_test(report-tests
  SOURCES ApiErrorTest.cpp FoldTest.cpp LibraryFramesTest.cpp SuppressionsTest.cpp
    TextReportTest.cpp
  LIBRARIES cudasan-report)
