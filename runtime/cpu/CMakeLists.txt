# It goes into the runtime's object, so that programs need no Boost.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT TARGET Boost::context)
  message(FATAL_ERROR "The CPU device needs Boost.Context's static library. "
    "On Debian: apt-get install libboost-context-dev")
endif()
get_target_property(boost_context_library Boost::context LOCATION)
set(boost_context_library ${boost_context_library} PARENT_SCOPE)

add_subdirectory(Api)
add_subdirectory(Threads)
