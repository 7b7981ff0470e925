# The fuzz targets (docs/internals/fuzzing.md). `fuzz-replay` runs them on given files, in any build. `fuzzer` is the
# same under libFuzzer, and exists in a build that is instrumented for it, such as that of scripts/fuzz.
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl) # the second opinion on JSON
target_link_libraries(json_test PRIVATE PkgConfig::YAJL)
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
list(FILTER fuzz_sources EXCLUDE REGEX "/main_[^/]*$")
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_compile_definitions(fuzz_targets PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_link_libraries(fuzz_targets PUBLIC engine PkgConfig::YAJL)

add_executable(fuzz-replay tests/fuzz/main_replay.c)
target_link_libraries(fuzz-replay PRIVATE fuzz_targets)
add_test(NAME fuzz_replay COMMAND /usr/bin/python3 ${PROJECT_SOURCE_DIR}/tests/fuzz/replay.py
                                  ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:fuzz-replay>)
set_tests_properties(fuzz_replay PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support)

# Every build compiles this, so that the linter knows it.
add_library(fuzzer_main OBJECT tests/fuzz/main_libfuzzer.c)
target_link_libraries(fuzzer_main PRIVATE engine)
if(STACKMILL_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzzer_main fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
