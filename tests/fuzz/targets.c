/* The table of targets. Every readable format is one. */
#include "fuzz.h"
#include "read/detect.h"

fuzz_target *fuzz_find_target(const char *name)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } own_shape[] = {{"mill", fuzz_mill},       {"segment", fuzz_segment},
                     {"gprofng", fuzz_gprofng}, {"filter", fuzz_filter},
                     {"json", fuzz_json},       {"viewer", fuzz_viewer},
                     {"unwind", fuzz_unwind},   {"symbol-list", fuzz_symbol_list},
                     {"sql", fuzz_sql}};
    for (size_t i = 0; i < SM_COUNT(own_shape); i++) {
        if (strcmp(name, own_shape[i].name) == 0)
            return own_shape[i].run;
    }
    sm_error error;
    if (sm_detect_check_name(name, &error)) {
        fprintf(stderr,
                "a target is filter, json, viewer, segment, unwind, symbol-list, sql or a format: %s\n",
                error.message);
        exit(2);
    }
    return fuzz_file;
}
