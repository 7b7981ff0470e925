# What `cmake --install` puts in. Each component is named after the Debian package that holds it.
# The target `installable` builds all of it.

# Debian searches its multiarch folder under both /usr and /usr/local, so one build suits either prefix.
if(CMAKE_LIBRARY_ARCHITECTURE AND EXISTS /etc/debian_version)
  set(CMAKE_INSTALL_LIBDIR lib/${CMAKE_LIBRARY_ARCHITECTURE} CACHE STRING "Where libraries are installed")
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_target(installable ALL)
add_dependencies(installable stackmill stackmill_shared stackmill_static)

# The command.
install(TARGETS stackmill RUNTIME COMPONENT stackmill)

# Installs what `stackmill --generate KIND` prints as NAME in FOLDER.
function(stackmill_generate kind folder name)
  add_custom_command(
    OUTPUT ${generated}/${name}
    COMMAND stackmill --generate ${kind} >${generated}/${name}
    DEPENDS stackmill)
  add_custom_target(generate-${kind} DEPENDS ${generated}/${name})
  add_dependencies(installable generate-${kind})
  install(FILES ${generated}/${name} DESTINATION ${folder} COMPONENT stackmill)
endfunction()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "Without CMAKE_CROSSCOMPILING_EMULATOR, the manual page and completion are left out.")
else()
  stackmill_generate(man ${CMAKE_INSTALL_MANDIR}/man1 stackmill.1)
  stackmill_generate(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions stackmill)
  stackmill_generate(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _stackmill)
  stackmill_generate(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d stackmill.fish)
endif()

# The PHP extension. Under /usr, this is the folder in which Debian's PHP looks. Elsewhere, `record` finds it.
set(php_install_folder lib/php)
if(TARGET stackmill_php)
  add_dependencies(installable stackmill_php)
  cmake_path(GET php_extension_folder FILENAME php_api)
  string(APPEND php_install_folder /${php_api})
  install(TARGETS stackmill_php LIBRARY DESTINATION ${php_install_folder} COMPONENT php-stackmill)
  install(DIRECTORY php/stubs DESTINATION ${CMAKE_INSTALL_DATADIR}/stackmill COMPONENT php-stackmill)
endif()
set_property(SOURCE src/record/php.c APPEND PROPERTY COMPILE_DEFINITIONS SM_PHP_INSTALL_DIR="${php_install_folder}")

# The library.
install(TARGETS stackmill_shared stackmill_static
        LIBRARY COMPONENT libstackmill1 NAMELINK_COMPONENT libstackmill-dev
        ARCHIVE COMPONENT libstackmill-dev)
install(FILES include/stackmill.h TYPE INCLUDE COMPONENT libstackmill-dev)

# What a program that links libstackmill.a must link too. These are flags and not pkg-config's names,
# whose --static form would ask for the dependencies' own dependencies as well.
set(static_flags ${LIBS_LDFLAGS} -liberty -pthread -lm)
list(TRANSFORM CMAKE_C_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE default_folders)
list(REMOVE_ITEM static_flags ${default_folders})

# pkg-config. The prefix is filled in last, since `cmake --install --prefix` can change it.
list(JOIN static_flags " " pc_static_flags)
set(pc_prefix "@prefix@")
set(pc_base "\${prefix}")
cmake_path(APPEND pc_base ${CMAKE_INSTALL_LIBDIR} OUTPUT_VARIABLE pc_libdir)
cmake_path(APPEND pc_base ${CMAKE_INSTALL_INCLUDEDIR} OUTPUT_VARIABLE pc_includedir)
configure_file(cmake/stackmill.pc.in ${generated}/stackmill.pc.in @ONLY)
install(CODE "get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
              configure_file(\"${generated}/stackmill.pc.in\" \"${generated}/stackmill.pc\" @ONLY)"
        COMPONENT libstackmill-dev)
install(FILES ${generated}/stackmill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT libstackmill-dev)

# find_package.
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stackmill)
configure_package_config_file(cmake/stackmill-config.cmake.in ${generated}/stackmill-config.cmake
                              INSTALL_DESTINATION ${config_folder}
                              PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${generated}/stackmill-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/stackmill-config.cmake ${generated}/stackmill-config-version.cmake
        DESTINATION ${config_folder} COMPONENT libstackmill-dev)
