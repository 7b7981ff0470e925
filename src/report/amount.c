/* Values as people read them. All in integers, so that every machine prints the same. */
#include "report/amount.h"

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

/* The amount is value / divisor of `unit`, which is also the smallest difference that the format records. */
static void add_stepped(sm_buffer *buffer, __int128_t value, int64_t divisor, const sm_unit *unit)
{
    value *= unit->size;
    __int128_t magnitude = value < 0 ? -value : value;
    const sm_unit *s = sm_units;
    while (s->dimension != unit->dimension)
        s++;
    /* Moves up as soon as rounding would print the next step's size. */
    while (s[1].is_step && 2 * magnitude >= (__int128_t)divisor * (2 * s[1].size - s->size))
        s++;
    __int128_t whole = (__int128_t)divisor * s->size;
    unsigned places = 2;
    while (places && sm_divide_rounded(magnitude * sm_power_of_ten(places), whole) >= 1000)
        places--;
    if (s->size <= unit->size && magnitude % whole == 0)
        places = 0;
    add_fixed(buffer, sm_divide_rounded(value * sm_power_of_ten(places), whole), places);
    sm_buffer_char(buffer, ' ');
    sm_buffer_text(buffer, s->symbol);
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
    const sm_unit *unit = sm_unit_find(measure->unit);
    if (value && unit->dimension)
        add_stepped(buffer, value, measure->divisor, unit);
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
