/* Reading dates. */
#include "base/dates.h"

enum { MAX_DATE_BYTES = 63 };

int64_t sm_parse_date_ns(sm_slice text)
{
    char copy[MAX_DATE_BYTES + 1] = "";
    memcpy(copy, text.at, sm_slice_head(text, MAX_DATE_BYTES).size);
    struct tm parts = {0}, zone = {0};
    const char *rest = strptime(copy, "%Y-%m-%d", &parts);
    if (!rest || !(rest = strptime(rest + (*rest == 'T'), " %H:%M:%S", &parts)))
        return 0;
    int64_t time_ns, fraction_ns = 0;
    if (*rest == '.') {
        for (int64_t unit_ns = SM_NS_PER_S / 10; sm_is_digit(*++rest); unit_ns /= 10)
            fraction_ns += (*rest - '0') * unit_ns;
    }
    long east_s = strptime(rest, "%z", &zone) ? zone.tm_gmtoff : 0;
    bool overflows = __builtin_mul_overflow(timegm(&parts) - east_s, SM_NS_PER_S, &time_ns) ||
                     __builtin_add_overflow(time_ns, fraction_ns, &time_ns);
    return overflows ? 0 : time_ns;
}
