/* Prints the ten costliest functions of any profile.
 *
 *     cc read_profile.c $(pkg-config --cflags --libs stackmill) -o read_profile
 *     ./read_profile invoices.xt.zst
 */
#include <stackmill.h>
#include <stdio.h>

static void print_top(const stackmill_profile *profile, const stackmill_graph *graph)
{
    stackmill_damage damage = {.size = sizeof damage};
    for (size_t i = 0; stackmill_profile_get_damage(profile, i, &damage) == STACKMILL_OK; i++)
        fprintf(stderr, "%s: %s\n", damage.place, damage.text);

    stackmill_graph_info info = {.size = sizeof info};
    stackmill_metric metric = {.size = sizeof metric};
    stackmill_graph_get_info(graph, &info);
    stackmill_profile_get_metric(profile, info.metric, &metric);

    stackmill_graph_row row = {.size = sizeof row};
    for (size_t i = 0; i < 10 && stackmill_graph_get_row(graph, i, &row) == STACKMILL_OK; i++)
        printf("%12.15g %s  %s\n", (double)row.self / (double)metric.divisor, metric.unit, row.function);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: read_profile INPUT\n");
        return 2;
    }
    stackmill_error error;
    stackmill_profile *profile = NULL;
    stackmill_graph *graph = NULL;
    bool failed = stackmill_read_path(argv[1], NULL, &profile, &error) ||
                  stackmill_graph_new(profile, NULL, &graph, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        print_top(profile, graph);
    stackmill_graph_free(graph);
    stackmill_profile_free(profile);
    return failed;
}
