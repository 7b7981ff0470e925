/* Every option, once. This list drives parsing and help.
 *
 * X(id, letter or 0, long name or NULL, name of its value or NULL, help or NULL for a hidden alias) */
#ifndef SM_CLI_OPTIONS_H
#define SM_CLI_OPTIONS_H

/* clang-format off */
#define SM_OPTIONS(X) \
    X(HELP, 'h', "help", NULL, "Show this help") \
    X(METRIC, 'm', "metric", "NAME", "Which value to report; `info` lists them") \
    X(OUTPUT, 'o', "output", "FILE", "Write to FILE, whole or not at all") \
    \
    X(FROM, 0, "from", "FORMAT", "Skip detection") \
    X(WHERE, 0, "where", "EXPR", "Only the events or labelled samples that match, such as 'ts < 2s && tid == 7'") \
    X(RUN, 0, "run", "ID", "Only the run whose id starts so; `runs` lists them; can be repeated") \
    X(JOBS, 'j', "jobs", "N", "Threads; one for each core by default") \
    X(STRICT, 0, "strict", NULL, "Fail if an input is damaged") \
    X(QUIET, 'q', "quiet", NULL, "No warnings or progress") \
    \
    X(FORMAT, 0, "format", "STYLE", "table or markdown for people; tsv, csv or json for exact numbers") \
    X(ROWS, 'n', "rows", "N", "Rows to show: 30 for people, otherwise all; 0 is all") \
    X(SORT, 0, "sort", "KEYS", "Order, such as self:desc,function:asc") \
    \
    X(FOCUS, 0, "focus", "RE", "Keep only the stacks that pass through a match") \
    X(IGNORE, 0, "ignore", "RE", "Drop the stacks that pass through a match") \
    X(HIDE, 0, "hide", "RE", "Remove matching frames and give their cost to the caller") \
    X(SHOW, 0, "show", "RE", "Remove all other frames, as --hide does") \
    X(NO_INLINE, 0, "no-inline", NULL, "Remove inlined frames and give their cost to the function that holds them") \
    X(RENAME, 0, "rename", "RE=TEXT", "Rewrite function names ($1 is a group); equal results merge") \
    X(KEEP, 0, "keep", "NAME", "Keep only the calls to and from NAME and the outermost function") \
    X(SYMBOLS, 0, "symbols", "DIR", "Name addresses from the ELF files below DIR, by build id") \
    X(PRUNE, 0, "prune", "PCT", "Remove functions whose total is under PCT percent of the whole") \
    X(ROOT_LABEL, 0, "root-label", "KEY", "Put each run under a frame named by its label, or by `source`") \
    X(SPLIT_RECURSION, 0, "split-recursion", NULL, "Keep f@1 and f'2 as functions of their own") \
    X(DEMANGLE, 0, "demangle", NULL, "Demangle C++ and Rust names; the default in output for people") \
    X(NO_DEMANGLE, 0, "no-demangle", NULL, "Keep names as they are stored") \
    \
    X(MEAN, 0, "mean", NULL, "The mean of the runs, in place of their sum") \
    X(KEEP_RUNS, 0, "keep-runs", NULL, "Keep the runs of several inputs apart, in a .mill file") \
    X(WEIGHTS, 0, "weights", "2,4,1", "A weighted mean, with one weight for each input") \
    \
    X(PID, 0, "pid", NULL, "Add the process id to the root frame") \
    X(TID, 0, "tid", NULL, "Add the process and thread ids to the root frame") \
    X(KERNEL, 0, "kernel", NULL, "Mark kernel functions with _[k]") \
    X(JIT, 0, "jit", NULL, "Mark JIT functions with _[j]") \
    X(ALL, 0, "all", NULL, "Both --kernel and --jit") \
    X(ADDRS, 0, "addrs", NULL, "Add the address to frames without a symbol") \
    X(EVENT_FILTER, 0, "event-filter", "EVENT", "The event that `period` and `samples` count; the first by default") \
    \
    X(BY, 0, "by", "KEY", "Group by function, line, file, module, class, package or label:KEY") \
    X(MATCH, 0, "match", "TEXT", "Only rows whose name holds TEXT, in any case") \
    X(INVERT, 0, "invert", NULL, "Start from the leaves and go up to their callers") \
    X(DEPTH, 0, "depth", "N", "Show N levels") \
    X(SOURCE, 0, "source", "DIR", "The folder that holds the source files; for `list`, this one by default") \
    X(PORT, 0, "port", "N", "Listen on this port of 127.0.0.1; a free one by default") \
    X(NO_OPEN, 0, "no-open", NULL, "Print the address, and start no browser") \
    X(DIFF, 0, "diff", NULL, "Compare two sides: BEFORE AFTER, or BEFORE... --vs AFTER...") \
    X(TO, 0, "to", "FORMAT", "The format to write; by default the one that -o's name suggests") \
    X(EVENTS, 0, "events", NULL, "Store the event tables too, in a .mill file") \
    X(TABLE, 0, "table", "NAME", "The event table; `info` lists them") \
    X(COLUMNS, 0, "columns", "LIST", "Columns, labels, count, sum(C), min(C), max(C), median(C) or p99(C)") \
    X(GROUP_BY, 0, "group-by", "LIST", "One row for each value of these columns or labels") \
    X(TIME, 't', NULL, NULL, "Weigh by time, as stackcollapse-xdebug.php does (-m time)") \
    X(LEAF_CALLS, 'c', NULL, NULL, "Count leaf calls, as stackcollapse-xdebug.php does (-m leaf_calls)") \
    \
    X(VS, 0, "vs", NULL, "The inputs after this are the later side") \
    X(NORMALIZE, 0, "normalize", NULL, "Compare shares: scale every run to the later side's total") \
    X(SLOWEST, 0, "slowest", "PCT", "Compare the slowest PCT percent of each page's runs with its others") \
    X(FAIL_ABOVE, 0, "fail-above", "PCT", "Exit with 3 if the whole grew by more than PCT percent, beyond noise") \
    \
    X(NATIVE, 0, "native", NULL, "Record any program, with perf; by default the program decides") \
    X(PHP, 0, "php", NULL, "Record the PHP that it runs, with the extension or by attaching") \
    X(STACK_SIZE, 0, "stack-size", "SIZE", "For native code, how much of the stack to copy: up to 64K; 16K by default") \
    X(RUNS, 0, "runs", "N", "Run the command N times, and keep each time as one run") \
    X(ATTACH, 0, "pid", "PID", "Sample this running process, and those below it") \
    X(DURATION, 0, "duration", "TIME", "With --pid, stop after a time such as 10s; otherwise at Ctrl-C, or when it ends") \
    X(STACKS_ONCE, 0, "once", NULL, "With --pid, print the present stacks and exit") \
    X(CLOCK, 0, "clock", "CLOCK", "The default metric: wall, which counts waiting too (PHP's default), or cpu") \
    X(FREQUENCY, 0, "frequency", "N", "Samples a second; 1000 by default") \
    X(ALLOC_INTERVAL, 0, "alloc-interval", "SIZE", "Also sample allocations, about one in every SIZE, such as 64K") \
    X(EXTENSION, 0, "extension", "FILE", "The stackmill.so to load, if this PHP needs another build") \
    \
    X(STORE, 0, "store", "STORE", "A folder, or ClickHouse's URL; STACKMILL_STORE by default") \
    X(SERVICE, 0, "service", "NAME", "The service that the profiles are of") \
    X(LABEL, 0, "label", "KEY=VALUE", "A label of the profiles; to choose them, also KEY!=VALUE or KEY~RE; can be repeated") \
    X(SINCE, 0, "since", "TIME", "Profiles from this time on: an age such as 2h, or a date") \
    X(UNTIL, 0, "until", "TIME", "Profiles before this time") \
    X(BEFORE, 0, "before", "EXPR", "The earlier side: a label such as version=1, or a range such as 4h..2h") \
    X(AFTER, 0, "after", "EXPR", "The later side, such as version=2 or 2h..") \
    X(AT, 0, "time", "TIME", "When the profiles were taken; by default their own time, or their file's") \
    X(WATCH, 0, "watch", NULL, "Keep moving the files that appear in the folder to the store") \
    X(INTERVAL, 0, "interval", "SECONDS", "With --watch, the pause between batches; 2 by default") \
    X(ONCE, 0, "once", NULL, "With --watch, move the files that are there and exit") \
    X(CLUSTER, 0, "cluster", "NAME", "For init: spread the tables over this ClickHouse cluster") \
    X(OLDER_THAN, 0, "older-than", "TIME", "For drop: an age such as 30d, or a date") \
    \
    X(FLAMECHART, 0, "flamechart", NULL, "Keep the order in time, from left to right") \
    X(REVERSE, 0, "reverse", NULL, "The same as --invert") \
    X(INVERTED, 0, "inverted", NULL, "Draw icicles, with the root at the top") \
    X(TITLE, 0, "title", "TEXT", "The title") \
    X(SUBTITLE, 0, "subtitle", "TEXT", "A line under the title") \
    X(NOTES, 0, "notes", "TEXT", "A description to keep in the file, unseen") \
    X(WIDTH, 0, "width", "PIXELS", "The picture's width (1200)") \
    X(HEIGHT, 0, "height", "PIXELS", "The height of each frame (16)") \
    X(MINWIDTH, 0, "minwidth", "N[%]", "Leave out narrower frames; pixels, or a share of the whole (0.1)") \
    X(COUNTNAME, 0, "countname", "TEXT", "What to call the values, in place of their unit") \
    X(NAMETYPE, 0, "nametype", "TEXT", "What to call a name (Function:)") \
    X(FACTOR, 0, "factor", "N", "Multiply the values shown") \
    X(TOTAL, 0, "total", "N", "The value of the full width, to draw several graphs to one scale") \
    X(COLORS, 0, "colors", "PALETTE", \
      "hot, mem, io, wakeup, chain, java, js, perl, red, green, blue, aqua, yellow, purple or orange") \
    X(COLOR, 0, "color", "PALETTE", NULL) \
    X(BGCOLORS, 0, "bgcolors", "COLOR", "The background: yellow, blue, green, grey or #rrggbb") \
    X(BGCOLOR, 0, "bgcolor", "COLOR", NULL) \
    X(HASH, 0, "hash", NULL, "Changes nothing: a name always has the same colour") \
    X(CP, 0, "cp", NULL, NULL) \
    X(NEGATE, 0, "negate", NULL, "Swap the two colours of a differential graph") \
    X(RANDOM, 0, "random", NULL, NULL) \
    X(FONTTYPE, 0, "fonttype", "FONT", "The font (Verdana)") \
    X(FONTSIZE, 0, "fontsize", "PIXELS", "Its size (12)") \
    X(FONTWIDTH, 0, "fontwidth", "N", "Its mean character width, as a part of its size (0.59)")
/* clang-format on */

typedef enum sm_option_id {
    SM_OPT_NONE,
#define SM_OPTION_ID(id, letter, name, value, help) SM_OPT_##id,
    SM_OPTIONS(SM_OPTION_ID)
#undef SM_OPTION_ID
        SM_OPT_COUNT
} sm_option_id;

typedef struct sm_option {
    char letter;
    const char *name, *value, *help;
} sm_option;

extern const sm_option sm_options[SM_OPT_COUNT];

/* Options that commands take together, under one heading in their help. */
typedef struct sm_option_group {
    const char *title;
    const sm_option_id *ids; /* ends with SM_OPT_NONE */
} sm_option_group;

#define SM_OPTION_LIST(...) ((const sm_option_id[]){__VA_ARGS__, SM_OPT_NONE})

extern const sm_option_group sm_table_options, sm_stack_options, sm_event_stack_options, sm_merge_options,
    sm_reading_options, sm_perf_options, sm_store_options;

#endif
