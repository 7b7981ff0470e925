/* The parity test's way into the library, through the public header alone.
 *
 *     parity_driver INPUT... [OPTION... --ask]...
 *
 * The options are the command's. Each --ask selects by those before it, and prints one line of JSON: the call
 * graph, the tree and the inverted tree, or else the error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stackmill.h"

enum { MAX_INPUTS = 8, MAX_PATTERNS = 4 };
enum { FOCUS, IGNORE, HIDE, SHOW, PATTERN_KINDS };

typedef struct query {
    stackmill_select_options options;
    const char *patterns[PATTERN_KINDS][MAX_PATTERNS + 1];
} query;

/* What a report's figures are to be divided by. */
typedef struct divisors {
    int64_t cost, calls;
} divisors;

static void require(bool holds, const char *complaint)
{
    if (holds)
        return;
    fprintf(stderr, "parity_driver: %s\n", complaint);
    exit(EXIT_FAILURE);
}

/* Empty text is null, as in the command's JSON. */
static void print_text(const char *key, const char *text)
{
    printf("\"%s\":%s", key, *text ? "\"" : "null");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            printf("\\u%04x", *at);
        else
            putchar(*at);
    }
    fputs(*text ? "\"" : "", stdout);
}

/* A divisor of 0 makes it null. */
static void print_number(const char *key, int64_t value, int64_t divisor)
{
    if (divisor)
        printf(",\"%s\":%.17g", key, (double)value / (double)divisor);
    else
        printf(",\"%s\":null", key);
}

static void print_index(const char *key, size_t index)
{
    print_number(key, (int64_t)index, index != STACKMILL_NO_CALLER);
}

/* Starts an object, and leaves it open. */
static void print_row(size_t index, const stackmill_graph_row *row, divisors by)
{
    fputs(index ? ",{" : "{", stdout);
    print_text("function", row->function);
    putchar(',');
    print_text("file", row->file);
    print_number("line", row->line, row->line != 0);
    print_number("self", row->self, by.cost);
    print_number("total", row->total, by.cost);
    print_number("calls", row->calls, by.calls);
}

/* Starts a report's object, and leaves its list of rows open. */
static divisors print_heading(const stackmill_profile *profile, size_t index, int64_t calls_divisor,
                              bool estimated)
{
    stackmill_metric metric = {.size = sizeof metric};
    require(!stackmill_profile_get_metric(profile, index, &metric), "a report's metric is missing");
    printf("{\"estimated\":%s", estimated ? "true" : "false");
    print_number("total", metric.total, metric.divisor);
    fputs(",\"rows\":[", stdout);
    return (divisors){metric.divisor, calls_divisor};
}

static void print_graph(const stackmill_profile *profile, const stackmill_graph *graph)
{
    stackmill_graph_info info = {.size = sizeof info};
    require(!stackmill_graph_get_info(graph, &info), "a graph has no info");
    divisors by = print_heading(profile, info.metric, info.calls_divisor, info.estimated);
    for (size_t i = 0; i < info.row_count; i++) {
        stackmill_graph_row row = {.size = sizeof row};
        require(!stackmill_graph_get_row(graph, i, &row), "a row is missing");
        print_row(i, &row, by);
        putchar('}');
    }
    fputs("],\"edges\":[", stdout);
    for (size_t i = 0; i < info.edge_count; i++) {
        stackmill_graph_edge edge = {.size = sizeof edge};
        require(!stackmill_graph_get_edge(graph, i, &edge), "an edge is missing");
        printf("%s{\"callee\":%zu", i ? "," : "", edge.callee);
        print_index("caller", edge.caller);
        print_number("total", edge.total, by.cost);
        print_number("calls", edge.calls, by.calls);
        putchar('}');
    }
    fputs("]}", stdout);
}

static void print_tree(const stackmill_profile *profile, const stackmill_tree *tree)
{
    stackmill_tree_info info = {.size = sizeof info};
    require(!stackmill_tree_get_info(tree, &info), "a tree has no info");
    divisors by = print_heading(profile, info.metric, info.calls_divisor, info.estimated);
    for (size_t i = 0; i < info.node_count; i++) {
        stackmill_tree_node node = {.size = sizeof node};
        require(!stackmill_tree_get_node(tree, i, &node), "a node is missing");
        stackmill_graph_row row = {.function = node.function,
                                   .file = node.file,
                                   .line = node.line,
                                   .self = node.self,
                                   .total = node.total,
                                   .calls = node.calls};
        print_row(i, &row, by);
        print_index("depth", node.depth);
        print_index("parent", node.parent);
        putchar('}');
    }
    fputs("]}", stdout);
}

static void ask(const stackmill_profile *profile, const query *asked)
{
    stackmill_select_options options = asked->options;
    options.size = sizeof options;
    options.flags |= STACKMILL_SELECT_DEMANGLE;
    options.focus = asked->patterns[FOCUS];
    options.ignore = asked->patterns[IGNORE];
    options.hide = asked->patterns[HIDE];
    options.show = asked->patterns[SHOW];
    const stackmill_tree_options inverting = {.size = sizeof inverting, .flags = STACKMILL_TREE_INVERT};

    stackmill_error error;
    stackmill_profile *selected = NULL;
    stackmill_graph *graph = NULL;
    stackmill_tree *tree = NULL, *inverted = NULL;
    putchar('{');
    if (stackmill_select(profile, &options, &selected, &error) ||
        stackmill_graph_new(selected, NULL, &graph, &error) ||
        stackmill_tree_new(selected, NULL, &tree, &error) ||
        stackmill_tree_new(selected, &inverting, &inverted, &error)) {
        print_text("error", error.message);
    } else {
        fputs("\"graph\":", stdout);
        print_graph(selected, graph);
        fputs(",\"tree\":", stdout);
        print_tree(selected, tree);
        fputs(",\"inverted\":", stdout);
        print_tree(selected, inverted);
    }
    puts("}");
    stackmill_tree_free(inverted);
    stackmill_tree_free(tree);
    stackmill_graph_free(graph);
    stackmill_profile_free(selected);
}

/* Where the value of the option of this name goes. */
static const char **place_of(query *asked, const char *name)
{
    static const char *const kinds[PATTERN_KINDS] = {"--focus", "--ignore", "--hide", "--show"};
    for (size_t kind = 0; kind < PATTERN_KINDS; kind++) {
        for (size_t i = 0; i < MAX_PATTERNS && strcmp(name, kinds[kind]) == 0; i++) {
            if (!asked->patterns[kind][i])
                return &asked->patterns[kind][i];
        }
    }
    if (strcmp(name, "--metric") == 0)
        return &asked->options.metric;
    require(strcmp(name, "--where") == 0, "an option is unknown, or repeated too often");
    return &asked->options.where;
}

static stackmill_profile *read_inputs(char *const *paths, size_t count)
{
    const stackmill_merge_options merging = {.size = sizeof merging,
                                             .keep = STACKMILL_KEEP_RUNS | STACKMILL_KEEP_EVENTS};
    const stackmill_read_options reading = {.size = sizeof reading,
                                            .keep = merging.keep | STACKMILL_KEEP_LINES |
                                                    STACKMILL_KEEP_ADDRESSES | STACKMILL_KEEP_LABELS,
                                            .flags = STACKMILL_READ_STRICT};
    stackmill_error error;
    stackmill_profile *inputs[MAX_INPUTS] = {0}, *merged = NULL;
    require(count <= MAX_INPUTS, "there are too many inputs");
    for (size_t i = 0; i < count; i++)
        require(!stackmill_read_path(paths[i], &reading, &inputs[i], &error), error.message);
    require(!stackmill_merge((const stackmill_profile *const *)inputs, count, &merging, &merged, &error),
            error.message);
    for (size_t i = 0; i < count; i++)
        stackmill_profile_free(inputs[i]);
    return merged;
}

int main(int argc, char **argv)
{
    int at = 1;
    while (at < argc && argv[at][0] != '-')
        at++;
    stackmill_profile *profile = read_inputs(argv + 1, (size_t)at - 1);
    query asked = {0};
    while (at < argc) {
        const char *word = argv[at++];
        if (strcmp(word, "--ask") == 0) {
            ask(profile, &asked);
            asked = (query){0};
        } else if (strcmp(word, "--mean") == 0) {
            asked.options.flags |= STACKMILL_SELECT_MEAN;
        } else if (strcmp(word, "--no-inline") == 0) {
            asked.options.flags |= STACKMILL_SELECT_NO_INLINE;
        } else {
            require(at < argc, "an option lacks its value");
            *place_of(&asked, word) = argv[at++];
        }
    }
    stackmill_profile_free(profile);
    return EXIT_SUCCESS;
}
