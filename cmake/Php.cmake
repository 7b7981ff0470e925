# The PHP extension: the target stackmill_php, which leaves php/stackmill.so. php/config.m4 is its twin for
# phpize. The target `everyday` is what scripts/build builds: the command, and the extension where it can be.
option(STACKMILL_PHP "Build the PHP extension" ON)
add_custom_target(everyday)
add_dependencies(everyday stackmill)

# The machine's PHP can load neither another architecture's code nor a sanitizer's.
if(NOT STACKMILL_PHP OR CMAKE_CROSSCOMPILING OR STACKMILL_SANITIZE)
  return()
endif()

find_program(PHP_CONFIG php-config REQUIRED DOC "php-config of the PHP to build the extension for")
function(stackmill_ask_php question variable)
  execute_process(COMMAND ${PHP_CONFIG} --${question} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
stackmill_ask_php(include-dir php_headers)
stackmill_ask_php(extension-dir php_extension_folder)

function(stackmill_add_php_module target name)
  add_library(${target} MODULE ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE
    ${php_headers} ${php_headers}/main ${php_headers}/TSRM ${php_headers}/Zend ${php_headers}/ext)
  target_compile_definitions(${target} PRIVATE SM_VERSION="${PROJECT_VERSION}")
  # PHP's macros declare parameters and prototypes for us, and its headers use GNU C.
  target_compile_options(${target} PRIVATE -Wno-unused-parameter -Wno-missing-prototypes)
  set_target_properties(${target} PROPERTIES
    C_EXTENSIONS ON PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY php)
endfunction()

# An archive of these layers alone, so that the extension brings no library into PHP.
add_library(php_core STATIC $<TARGET_OBJECTS:core>)
set_target_properties(php_core PROPERTIES LINKER_LANGUAGE C)

file(GLOB php_sources CONFIGURE_DEPENDS php/src/*.c php/src/*/*.c)
stackmill_add_php_module(stackmill_php stackmill ${php_sources})
target_include_directories(stackmill_php PRIVATE php/src src)
target_compile_definitions(stackmill_php PRIVATE COMPILE_DL_STACKMILL ZEND_ENABLE_STATIC_TSRMLS_CACHE=1)
# The allocator's handlers jump straight into PHP.
target_compile_options(stackmill_php PRIVATE -fno-plt)
target_link_libraries(stackmill_php PRIVATE php_core Threads::Threads m)
add_dependencies(everyday stackmill_php)

stackmill_add_php_module(bench-php-stopwatch stopwatch EXCLUDE_FROM_ALL bench/php/stopwatch.c)

# bench/php-truth and the tests compile these themselves, for any PHP. The targets are for clang-tidy.
stackmill_add_php_module(bench-php-thread-clock thread_clock EXCLUDE_FROM_ALL bench/php/truth/thread_clock.c)
stackmill_add_php_module(test-php-host host EXCLUDE_FROM_ALL tests/php/host.c)
stackmill_add_php_module(test-php-attach-layout attach_layout EXCLUDE_FROM_ALL tests/php/attach_layout.c)
target_include_directories(test-php-attach-layout PRIVATE src)
