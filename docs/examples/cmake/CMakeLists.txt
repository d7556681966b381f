cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX CUDA)
find_package(cudasan REQUIRED)

add_executable(fill ../fill.cu)
cudasan_enable(fill)

enable_testing()
add_test(NAME fill COMMAND fill)
set_tests_properties(fill PROPERTIES
  ENVIRONMENT CUDASAN_OPTIONS=json_path=${PROJECT_BINARY_DIR}/cudasan-logs/)
