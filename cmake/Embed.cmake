# stackmill_embed(TARGET FILE) compiles FILE into TARGET as a NUL-terminated array:
# flame.js becomes `const char sm_embedded_flame_js[]`.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${INPUT} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  file(WRITE ${OUTPUT} "const char ${SYMBOL}[] = {${bytes}0};\n")
  return()
endif()

function(stackmill_embed target file)
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER "sm_embedded_${name}" symbol)
  set(output ${CMAKE_BINARY_DIR}/embedded/${symbol}.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${output} -DSYMBOL=${symbol}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${file} ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${output})
endfunction()
