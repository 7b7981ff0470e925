/* Quantiles, a robust spread, and Student's distribution. */
#include "analysis/diff/statistics.h"

#include <math.h>

#include "base/number.h"

static int compare_values(const void *left, const void *right)
{
    return SM_ORDER(*(const double *)left, *(const double *)right);
}

/* Most calls are for a dozen values, for which qsort() is several times as slow. */
static void sort(double *values, size_t count)
{
    enum { FEW = 16 };
    if (count > FEW)
        qsort(values, count, sizeof *values, compare_values);
    for (size_t next = 1, at; count <= FEW && next < count; next++) {
        double value = values[next];
        for (at = next; at && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

double sm_quantile(double *values, size_t count, double share)
{
    sort(values, count);
    double position = share * (double)(count - 1);
    size_t below = (size_t)position, above = below + (below + 1 < count);
    return values[below] + (position - (double)below) * (values[above] - values[below]);
}

sm_spread sm_spread_of(double *values, size_t count, size_t trimmed)
{
    sort(values, count);
    size_t last = count - 1 - trimmed;
    double n = (double)count, kept = (double)(count - 2 * trimmed), inner = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double offset = values[i < trimmed ? trimmed : i > last ? last : i] - values[trimmed];
        inner += i >= trimmed && i <= last ? offset : 0;
        sum += offset;
        squares += offset * offset;
    }
    double variance = count > 1 ? fmax(0, squares - sum * sum / n) / (kept - 1) * n / kept : 0;
    return (sm_spread){values[trimmed] + inner / kept, variance, kept - 1};
}

/* For whole degrees of freedom the distribution is a finite series (Abramowitz and Stegun, 26.7.3-4). */
double sm_student_tails(double t, double freedom)
{
    enum { NEARLY_NORMAL = 500 };
    if (freedom > NEARLY_NORMAL)
        return erfc(fabs(t) / M_SQRT2);
    unsigned n = freedom < 1 ? 1 : (unsigned)(freedom + 0.5), odd = n % 2;
    double angle = atan(fabs(t) / sqrt(n)), cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (unsigned power = odd; power + 2 <= n; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return fmax(0, 1 - (odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum));
}
