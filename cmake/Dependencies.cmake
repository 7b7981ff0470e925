# The libraries that the engine uses, gathered in the interface target `dependencies`.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET libisal libzstd liblzma libpcre2-8 zlib libdw expat)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(SIMDE_INCLUDE simde/x86/sse2.h REQUIRED)

add_library(dependencies INTERFACE)
target_include_directories(dependencies SYSTEM INTERFACE ${XXHASH_INCLUDE} ${SIMDE_INCLUDE})
target_link_libraries(dependencies INTERFACE PkgConfig::LIBS ${IBERTY_LIBRARY} Threads::Threads m)

# libcurl's headers. The library is not linked: src/store/clickhouse/libcurl.c loads it when a URL is used.
find_path(CURL_INCLUDE curl/curl.h REQUIRED)
target_include_directories(dependencies SYSTEM INTERFACE ${CURL_INCLUDE})
target_link_libraries(dependencies INTERFACE ${CMAKE_DL_LIBS})
