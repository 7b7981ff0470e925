# SQLite, which runs the queries of `stackmill sql`. 3.38 is the first to say where a mistake is.
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.38)
target_link_libraries(dependencies INTERFACE PkgConfig::SQLITE)
