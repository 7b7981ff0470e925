/* Quantiles, a robust spread, and Student's distribution. */
#include "analysis/diff/statistics.h"

#include <math.h>

#include "base/number.h"

static int compare_values(const void *left, const void *right)
{
    return SM_ORDER(*(const double *)left, *(const double *)right);
}

double sm_quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, compare_values);
    double position = share * (double)(count - 1);
    size_t below = (size_t)position, above = below + (below + 1 < count);
    return values[below] + (position - (double)below) * (values[above] - values[below]);
}

sm_spread sm_spread_of(double *values, size_t count)
{
    sm_spread spread = {.median = sm_quantile(values, count, 0.5), .weight = 1};
    if (count == 1)
        return spread;
    size_t outer = count / 5;
    double n = (double)count, kept = (double)(count - 2 * outer), sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double offset = fmin(fmax(values[i], values[outer]), values[count - 1 - outer]) - spread.median;
        sum += offset;
        squares += offset * offset;
    }
    spread.freedom = kept - 1;
    spread.variance = fmax(0, squares - sum * sum / n) / spread.freedom * n / kept;
    /* A median of normal values varies about a third more than their mean, or their trimmed mean. */
    spread.weight = count == 2 ? n : n * 0.75;
    return spread;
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
