/* Values as people read them. All in integers, so that every machine prints the same. */
#include "report/amount.h"

typedef struct step {
    const char *name;
    int64_t size;
} step;

static const step times[] = {{"ns", 1}, {"\xc2\xb5s", 1000}, {"ms", 1000000}, {"s", 1000000000}, {NULL, 0}};
static const step sizes[] = {{"B", 1},           {"KiB", 1 << 10},   {"MiB", 1 << 20}, {"GiB", 1 << 30},
                             {"TiB", 1LL << 40}, {"PiB", 1LL << 50}, {NULL, 0}};

static void add_fixed(sm_buffer *buffer, __int128_t scaled, unsigned places)
{
    char digits[48];
    size_t count = 0;
    if (scaled < 0)
        sm_buffer_char(buffer, '-');
    for (scaled = scaled < 0 ? -scaled : scaled; scaled || count <= places; scaled /= 10)
        digits[count++] = (char)('0' + (int)(scaled % 10));
    while (count--) {
        sm_buffer_char(buffer, digits[count]);
        if (count && count >= places && (count - places) % 3 == 0)
            sm_buffer_char(buffer, count == places ? '.' : ',');
    }
}

/* The amount is value / divisor of the first step. `finest` is the smallest difference the format records. */
static void add_stepped(sm_buffer *buffer, __int128_t value, int64_t divisor, const step *s, int64_t finest)
{
    __int128_t magnitude = value < 0 ? -value : value;
    /* Moves up as soon as rounding would print the next step's size. */
    while (s[1].name && 2 * magnitude >= (__int128_t)divisor * (2 * s[1].size - s->size))
        s++;
    __int128_t whole = (__int128_t)divisor * s->size;
    unsigned places = 2;
    while (places && sm_divide_rounded(magnitude * sm_power_of_ten(places), whole) >= 1000)
        places--;
    if (s->size <= finest && magnitude % whole == 0)
        places = 0;
    add_fixed(buffer, sm_divide_rounded(value * sm_power_of_ten(places), whole), places);
    sm_buffer_char(buffer, ' ');
    sm_buffer_text(buffer, s->name);
}

static void add_exact(sm_buffer *buffer, int64_t value, int64_t divisor)
{
    unsigned places = SM_MAX_PLACES;
    __int128_t scaled = sm_divide_rounded((__int128_t)value * sm_power_of_ten(places), divisor);
    for (; places && scaled % 10 == 0; places--)
        scaled /= 10;
    add_fixed(buffer, scaled, places);
}

void sm_buffer_amount(sm_buffer *buffer, int64_t value, const sm_measure *measure)
{
    int64_t unit_ns = sm_unit_ns(measure->unit);
    if (value && unit_ns)
        add_stepped(buffer, (__int128_t)value * unit_ns, measure->divisor, times, unit_ns);
    else if (value && sm_slice_is(measure->unit, "bytes"))
        add_stepped(buffer, value, measure->divisor, sizes, 1);
    else
        add_exact(buffer, value, measure->divisor);
}

void sm_buffer_share(sm_buffer *buffer, int64_t part, int64_t whole)
{
    if (!whole) {
        sm_buffer_char(buffer, '-');
        return;
    }
    add_fixed(buffer, sm_divide_rounded((__int128_t)part * 1000, sm_magnitude(whole)), 1);
    sm_buffer_char(buffer, '%');
}
