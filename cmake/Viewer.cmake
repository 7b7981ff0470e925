# The viewer: web/ is bundled and embedded (see src/render/html/assets.h), and libmicrohttpd serves it.
# The public interface reaches neither, so neither enters libstackmill.
# Only its headers are needed here: src/viewer/microhttpd.c loads it when a server starts.
find_path(MICROHTTPD_INCLUDE microhttpd.h REQUIRED)
target_include_directories(dependencies SYSTEM INTERFACE ${MICROHTTPD_INCLUDE})

# It runs on the build machine, so a cross build must not look for it in the sysroot.
find_program(ESBUILD esbuild REQUIRED NO_CMAKE_FIND_ROOT_PATH)

function(stackmill_embed_viewer target)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(bundle ${PROJECT_BINARY_DIR}/web)
  set(inline ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/OfflinePage.cmake)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/*.ts ${web}/*.css ${web}/*.json)
  add_custom_command(
    OUTPUT ${bundle}/app.js ${bundle}/flame.js ${bundle}/app.css
    COMMAND ${ESBUILD} app=main.ts flame=svg/flame.ts --bundle --minify --target=es2020 --log-level=warning
            --outdir=${bundle}
    COMMAND ${ESBUILD} app.css --bundle --minify --log-level=warning --outfile=${bundle}/app.css
    WORKING_DIRECTORY ${web}
    DEPENDS ${sources}
    VERBATIM)
  add_custom_command(
    OUTPUT ${bundle}/offline.html
    COMMAND ${CMAKE_COMMAND} -DPAGE=${web}/index.html -DBUNDLE=${bundle} -P ${inline}
    DEPENDS ${web}/index.html ${bundle}/app.js ${bundle}/app.css ${inline}
    VERBATIM)
  foreach(file ${web}/index.html ${bundle}/app.js ${bundle}/flame.js ${bundle}/app.css ${bundle}/offline.html)
    stackmill_embed(${target} ${file})
  endforeach()
endfunction()
