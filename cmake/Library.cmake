# libstackmill: the targets stackmill_shared and stackmill_static. Each takes from the engine's archive only
# what the public interface reaches, which leaves out SQLite, and shows only the names in include/stackmill.h.
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(api OBJECT ${api_sources})
target_include_directories(api PRIVATE include)
target_link_libraries(api PRIVATE engine)

set(version_script ${PROJECT_SOURCE_DIR}/src/api/stackmill.map)
add_library(stackmill_shared SHARED $<TARGET_OBJECTS:api>)
target_link_libraries(stackmill_shared PRIVATE engine)
target_link_options(stackmill_shared PRIVATE
  LINKER:--version-script=${version_script},--no-undefined-version,--no-undefined,--as-needed)
set_target_properties(stackmill_shared PROPERTIES
  SOVERSION 1 VERSION 1.0.0 LINK_DEPENDS ${version_script})

# Hiding does nothing in an archive, so it holds one object in which all other names are local.
set(whole_object ${PROJECT_BINARY_DIR}/stackmill.o)
add_custom_command(
  OUTPUT ${whole_object}
  COMMAND ${CMAKE_LINKER} -r -o ${whole_object} $<TARGET_OBJECTS:api> $<TARGET_FILE:engine>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=stackmill_* ${whole_object}
  DEPENDS api engine $<TARGET_OBJECTS:api>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(stackmill_static STATIC ${whole_object})
target_link_libraries(stackmill_static PRIVATE PkgConfig::LIBS ${IBERTY_LIBRARY} Threads::Threads m)

foreach(library stackmill_shared stackmill_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME stackmill LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()
