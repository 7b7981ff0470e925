/* Taking names and paths apart. */
#include "analysis/packages.h"

sm_slice sm_class_of(sm_slice name)
{
    size_t depth = 0, scope = 0, dot = 0;
    for (size_t at = 0; at < name.size; at++) {
        sm_slice rest = sm_slice_from(name, at);
        char c = rest.at[0];
        if (sm_slice_starts(rest, "::") || sm_slice_starts(rest, "->")) {
            /* Xdebug's "require::/path" and XHProf's "load::path" name a file, not a method. */
            if (!depth && memchr(rest.at, '/', rest.size) && !sm_slice_find(rest, "{"))
                return sm_slice_head(name, scope);
            scope = depth ? scope : at;
            at++;
            if (!depth && sm_slice_starts(sm_slice_from(rest, 2), "operator"))
                break;
        } else if (c == '<' || c == '(' || c == '[' || c == '{') {
            depth++;
        } else if (c == '>' || c == ')' || c == ']' || c == '}') {
            depth -= depth > 0;
        } else if (!depth && (c == '.' || c == '/')) {
            dot = c == '.' ? at : 0;
        }
    }
    if (scope)
        return sm_slice_head(name, scope - (name.at[scope - 1] == ';'));
    /* Neither a script's file name nor a compiler's "f.part.0" or "f.cold" is a method. */
    sm_slice member = sm_slice_from(name, dot);
    bool is_suffix = member.size < 2 || sm_is_digit(member.at[1]) || sm_slice_is(member, ".cold");
    return sm_slice_head(name, is_suffix || name.at[0] == '/' || sm_slice_is(member, ".php") ? 0 : dot);
}

/* The first `count` parts of a path, unless there is nothing below them. */
static sm_slice leading_parts(sm_slice path, unsigned count)
{
    for (size_t i = 0; i < path.size; i++) {
        if ((path.at[i] == '/' || path.at[i] == '\\') && !--count)
            return sm_slice_head(path, i);
    }
    return SM_SLICE("");
}

/* "serde-1.0.2" and "sha-1-0.9.8" are versions of serde and sha-1. */
static sm_slice crate_of(sm_slice folder)
{
    for (size_t i = 0; i + 1 < folder.size; i++) {
        size_t end = i + 1;
        while (end < folder.size && sm_is_digit(folder.at[end]))
            end++;
        if (folder.at[i] == '-' && end > i + 1 && end < folder.size && folder.at[end] == '.')
            return sm_slice_head(folder, i);
    }
    return folder;
}

/* What a folder that holds packages says of the `rest` of the path. `outer` is the folder above it. */
static sm_slice package_below(sm_slice outer, sm_slice folder, sm_slice rest)
{
    sm_slice first = leading_parts(rest, 1);
    if (sm_slice_is(folder, "node_modules"))
        return sm_slice_starts(rest, "@") ? leading_parts(rest, 2) : first;
    if (sm_slice_is(folder, "vendor")) {
        if (sm_slice_ends(rest, ".rs"))
            return crate_of(first);
        sm_slice found = leading_parts(rest, sm_slice_ends(rest, ".go") ? 3 : 2);
        found = found.size ? found : leading_parts(rest, 2);
        return found.size ? found : first;
    }
    if (sm_slice_is(outer, "wp-content") &&
        (sm_slice_ends(folder, "plugins") || sm_slice_is(folder, "themes")))
        return first.size ? first : rest;
    if (sm_slice_is(folder, "site-packages") || sm_slice_is(folder, "dist-packages"))
        return first.size ? first : sm_slice_head(rest, rest.size - 3 * (size_t)sm_slice_ends(rest, ".py"));
    if (sm_slice_is(outer, "registry") && sm_slice_is(folder, "src") && first.size)
        return crate_of(leading_parts(sm_slice_from(rest, first.size + 1), 1));
    return sm_slice_is(folder, "library") && sm_slice_ends(rest, ".rs") ? first : SM_SLICE("");
}

/* The innermost wins, as for a library that a plugin brings along. */
sm_slice sm_package_of(sm_slice path)
{
    const char *version =
        sm_slice_ends(path, ".go") || sm_slice_ends(path, ".s") ? sm_slice_find(path, "@v") : NULL;
    if (version) {
        const char *cache = sm_slice_find(path, "pkg/mod/");
        return sm_slice_between(cache && cache < version ? cache + strlen("pkg/mod/") : path.at, version);
    }
    sm_slice package = SM_SLICE(""), outer = package;
    for (size_t start = 0, i = 0; i < path.size; i++) {
        if (path.at[i] != '/' && path.at[i] != '\\')
            continue;
        sm_slice folder = {path.at + start, i - start};
        sm_slice found = package_below(outer, folder, sm_slice_from(path, i + 1));
        package = found.size ? found : package;
        outer = folder;
        start = i + 1;
    }
    return package;
}
