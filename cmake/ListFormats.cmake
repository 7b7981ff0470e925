# Writes the table of readable formats: cmake -DFOLDER=src/read/formats -DOUTPUT=formats.c -P ListFormats.cmake
file(GLOB_RECURSE sources ${FOLDER}/*.c)
foreach(source IN LISTS sources)
  file(STRINGS ${source} definitions REGEX "^const sm_format sm_format_[a-z0-9_]+ =")
  string(REGEX MATCHALL "sm_format_[a-z0-9_]+" found "${definitions}")
  list(APPEND formats ${found})
endforeach()
list(SORT formats)
list(JOIN formats ", " names)
list(JOIN formats ", &" addresses)
file(WRITE ${OUTPUT} "#include \"read/format.h\"\n"
                     "extern const sm_format ${names};\n"
                     "const sm_format *const sm_formats[] = {&${addresses}, NULL};\n")
