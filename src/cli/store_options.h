/* The options for stores, in the form that options.h describes. */
#ifndef SM_CLI_STORE_OPTIONS_H
#define SM_CLI_STORE_OPTIONS_H

/* clang-format off */
#define SM_STORE_OPTIONS(X) \
    X(STORE, 0, "store", "STORE", "A folder, or ClickHouse's URL; STACKMILL_STORE by default") \
    X(SERVICE, 0, "service", "NAME", "The service that the profiles are of") \
    X(LABEL, 0, "label", "KEY=VALUE", "A label of the profiles; can be repeated") \
    X(SINCE, 0, "since", "TIME", "Profiles from this time on: an age such as 2h, or a date") \
    X(UNTIL, 0, "until", "TIME", "Profiles before this time") \
    X(BEFORE, 0, "before", "EXPR", "The earlier side, in a store: a label such as version=1, or a range such as 4h..2h") \
    X(AFTER, 0, "after", "EXPR", "The later side, such as version=2 or 2h..") \
    X(AT, 0, "time", "TIME", "When the profiles were taken; by default their own time, or their file's") \
    X(WATCH, 0, "watch", NULL, "Keep moving the files that appear in the folder to the store") \
    X(INTERVAL, 0, "interval", "SECONDS", "With --watch, the pause between batches; 2 by default") \
    X(ONCE, 0, "once", NULL, "With --watch, move the files that are there and exit") \
    X(CLUSTER, 0, "cluster", "NAME", "For init: spread the tables over this ClickHouse cluster") \
    X(OLDER_THAN, 0, "older-than", "TIME", "For drop: an age such as 30d, or a date")
/* clang-format on */

#endif
