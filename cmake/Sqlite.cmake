# SQLite, which runs the queries of `stackmill sql`. 3.38 is the first to say where an error is.
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.38)
target_link_libraries(dependencies INTERFACE PkgConfig::SQLITE)
