/* A small profile that uses every part of the builder, and cmocka. */
#ifndef SM_TESTS_SHOP_H
#define SM_TESTS_SHOP_H

#include <setjmp.h>
#include <stackmill.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call) assert_int_equal(call, STACKMILL_OK)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TRY(call)                        \
    do {                                 \
        stackmill_status tried = (call); \
        if (tried)                       \
            return tried;                \
    } while (0)

static const char *const formats[] = {"mill",   "folded",      "speedscope", "trace-event", "pprof",
                                      "xhprof", "xhprof-json", "callgrind",  "flame"};

/* main;pay;tax costs `cpu_ms` at time 1, main;pay twice that at time 2, and main three times at time 3. */
static inline stackmill_status add_shop(stackmill_builder *builder, int64_t cpu_ms, stackmill_error *error)
{
    const char *names[] = {"main", "pay", "tax"};
    stackmill_mapping mapping = {.size = sizeof mapping, .start = 4096, .end = 8192};
    stackmill_frame frame = {.size = sizeof frame, .line = 7, .address = 5000};
    stackmill_label label = {.size = sizeof label, .number = 42};
    stackmill_sample sample = {.size = sizeof sample, .value_count = 1, .tid = 9};
    TRY(stackmill_builder_add_string(builder, "/bin/shop", 9, &mapping.path, error));
    TRY(stackmill_builder_add_mapping(builder, &mapping, &frame.mapping, error));
    TRY(stackmill_builder_add_string(builder, "tenant", 6, &label.key, error));
    TRY(stackmill_builder_add_label(builder, &label, &sample.labels, error));
    for (int i = 0; i < 3; i++) {
        stackmill_frame_id id;
        int64_t value = cpu_ms * (3 - i);
        sample.values = &value;
        sample.time_ns = 3 - i;
        TRY(stackmill_builder_add_string(builder, names[i], strlen(names[i]), &frame.function, error));
        TRY(stackmill_builder_add_frame(builder, &frame, &id, error));
        TRY(stackmill_builder_add_stack(builder, sample.stack, id, &sample.stack, error));
        TRY(stackmill_builder_add_sample(builder, &sample, error));
    }
    return STACKMILL_OK;
}

static inline stackmill_status build_shop(int64_t cpu_ms, stackmill_profile **profile, stackmill_error *error)
{
    stackmill_builder *builder;
    stackmill_builder_options options = {sizeof options, STACKMILL_KEEP_EVENTS};
    TRY(stackmill_builder_new(&options, &builder, error));
    stackmill_status status = stackmill_builder_add_metric(builder, "cpu", "ms", error);
    status = status ? status : add_shop(builder, cpu_ms, error);
    status = status ? status : stackmill_builder_finish(builder, NULL, profile, error);
    stackmill_builder_free(builder);
    return status;
}

#endif
