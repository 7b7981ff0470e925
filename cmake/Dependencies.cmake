# The libraries that the engine uses, gathered in the interface target `dependencies`.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET libisal libzstd liblzma libpcre2-8 yajl zlib libdw expat)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(SIMDE_INCLUDE simde/x86/sse2.h REQUIRED)

add_library(dependencies INTERFACE)
target_include_directories(dependencies SYSTEM INTERFACE ${XXHASH_INCLUDE} ${SIMDE_INCLUDE})
target_link_libraries(dependencies INTERFACE PkgConfig::LIBS ${IBERTY_LIBRARY} Threads::Threads m)
