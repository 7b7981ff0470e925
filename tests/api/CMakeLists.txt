# Tests of the public interface. They see only its header.
add_compile_definitions(FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

add_executable(api_test api_test.c)
target_link_libraries(api_test PRIVATE stackmill_shared PkgConfig::CMOCKA Threads::Threads)
add_test(NAME api_test COMMAND api_test)

add_executable(allocation_test allocation_test.c failing_heap.c)
target_link_libraries(allocation_test PRIVATE stackmill_static PkgConfig::CMOCKA)
foreach(name malloc calloc reallocarray aligned_alloc posix_memalign strdup realpath free)
  target_link_options(allocation_test PRIVATE LINKER:--wrap=${name})
endforeach()
add_test(NAME allocation_test COMMAND allocation_test)

add_test(NAME api_symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-symbols ${CMAKE_NM}
         $<TARGET_FILE:stackmill_shared> $<TARGET_FILE:stackmill_static>)

set(check_header -fsyntax-only -Wall -Wextra -pedantic-errors -Werror ${PROJECT_SOURCE_DIR}/include/stackmill.h)
add_test(NAME api_header_c99 COMMAND ${CMAKE_C_COMPILER} -x c -std=c99 ${check_header})
add_test(NAME api_header_cxx COMMAND c++ -x c++ -std=c++11 ${check_header})

foreach(example write_profile read_profile)
  add_executable(${example} ${PROJECT_SOURCE_DIR}/examples/${example}.c)
  target_link_libraries(${example} PRIVATE stackmill_shared)
endforeach()
add_test(NAME example_write COMMAND write_profile example.pb.gz)
add_test(NAME example_read COMMAND read_profile example.pb.gz)
set_tests_properties(example_write PROPERTIES FIXTURES_SETUP example)
set_tests_properties(example_read PROPERTIES FIXTURES_REQUIRED example PASS_REGULAR_EXPRESSION "50 ms  escape\n +40 ms  parse")

# The leaking program of the guide. It is a target so that it is compiled and linted like the other examples.
add_executable(sessions ${PROJECT_SOURCE_DIR}/examples/sessions.c)
