dnl For phpize and PIE. It builds the same sources as ../cmake/Php.cmake, and so needs the whole checkout.
PHP_ARG_ENABLE([stackmill], [whether to enable stackmill],
  [AS_HELP_STRING([--enable-stackmill], [Enable the stackmill profiler])], [yes])

if test "$PHP_STACKMILL" != no; then
  AC_CHECK_HEADER([xxhash.h], [], [AC_MSG_ERROR([xxhash.h is missing; Debian has it in libxxhash-dev])])

  sm_php=$abs_srcdir
  sm_root=$(dirname "$sm_php")
  sm_version=$(sed -n 's/^project.stackmill VERSION \([[0-9.]]*\).*/\1/p' "$sm_root/CMakeLists.txt")
  AC_DEFINE_UNQUOTED([SM_VERSION], ["$sm_version"], [The version of stackmill])
  sm_flags="-std=gnu11 -pthread -fvisibility=hidden -fno-plt -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64"
  sm_flags="$sm_flags -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 -include config.h -I$sm_php/src -I$sm_root/src"

  sm_sources=$(cd "$sm_php" && echo src/*.c src/*/*.c)
  PHP_NEW_EXTENSION([stackmill], [$sm_sources], [$ext_shared], [], [$sm_flags])

  dnl Sources are looked for under abs_srcdir. A path with .. would put their objects outside the build folder.
  sm_core=$(cd "$sm_root" && echo src/base/*.c src/model/*.c src/mill/*.c src/sampling/*.c)
  abs_srcdir=$sm_root
  PHP_ADD_SOURCES_X([""], [$sm_core], [$sm_flags], [shared_objects_stackmill], [yes])
  abs_srcdir=$sm_php

  for sm_folder in $(dirname $sm_sources $sm_core | sort -u); do
    PHP_ADD_BUILD_DIR([$ext_builddir/$sm_folder])
  done
  STACKMILL_SHARED_LIBADD="-pthread -lm"
  PHP_SUBST([STACKMILL_SHARED_LIBADD])
fi
