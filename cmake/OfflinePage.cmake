# A script that joins PAGE and the app.js and app.css of the folder BUNDLE into BUNDLE/offline.html.
# The page's content security policy allows that script and that style sheet, by their hashes, and no request.
function(policy_source file result)
  file(SHA256 ${file} hex)
  string(TOUPPER ${hex} hex)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E echo_append ${hex}
    COMMAND basenc --base16 --decode
    COMMAND base64
    OUTPUT_VARIABLE hash OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "'sha256-${hash}'" PARENT_SCOPE)
endfunction()

function(replace_tag tag replacement)
  string(FIND "${page}" "${tag}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "${PAGE} lacks ${tag}")
  endif()
  string(REPLACE "${tag}" "${replacement}" page "${page}")
  set(page "${page}" PARENT_SCOPE)
endfunction()

file(READ ${PAGE} page)
file(READ ${BUNDLE}/app.js script)
file(READ ${BUNDLE}/app.css style)
if(script MATCHES "<!--|</script")
  message(FATAL_ERROR "app.js holds '${CMAKE_MATCH_0}', which HTML would take for markup")
endif()

policy_source(${BUNDLE}/app.js script_source)
policy_source(${BUNDLE}/app.css style_source)
set(policy "default-src 'none'; script-src ${script_source}; style-src ${style_source}; img-src data:")
string(APPEND policy "; base-uri 'none'; form-action 'none'")

replace_tag([[<link rel="stylesheet" href="app.css">]]
  "<meta http-equiv=\"Content-Security-Policy\" content=\"${policy}\">\n<style>${style}</style>")
replace_tag([[<script src="app.js"></script>]]
  "<script type=\"application/json\" id=\"profile\"></script>\n<script>${script}</script>")
file(WRITE ${BUNDLE}/offline.html "${page}")
