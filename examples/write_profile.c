/* The back end of a profiler: records stacks, and writes them in the format that a file's name suggests.
 *
 *     cc write_profile.c $(pkg-config --cflags --libs stackmill) -o write_profile
 *     ./write_profile cpu.svg      # or cpu.pb.gz, cpu.mill, callgrind.out, ...
 */
#include <stackmill.h>
#include <stdio.h>
#include <string.h>

/* `names` has the outermost function first, and ends with NULL. */
static bool record(stackmill_builder *builder, const char *const *names, int64_t cpu_ms,
                   stackmill_error *error)
{
    stackmill_sample sample = {.size = sizeof sample, .values = &cpu_ms, .value_count = 1};
    for (; *names; names++) {
        stackmill_frame frame = {.size = sizeof frame};
        stackmill_frame_id id;
        if (stackmill_builder_add_string(builder, *names, strlen(*names), &frame.function, error) ||
            stackmill_builder_add_frame(builder, &frame, &id, error) ||
            stackmill_builder_add_stack(builder, sample.stack, id, &sample.stack, error))
            return false;
    }
    return stackmill_builder_add_sample(builder, &sample, error) == STACKMILL_OK;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: write_profile FILE\n");
        return 2;
    }
    stackmill_error error;
    stackmill_builder *builder = NULL;
    stackmill_profile *profile = NULL;
    bool failed = stackmill_builder_new(NULL, &builder, &error) ||
                  stackmill_builder_add_metric(builder, "cpu", "ms", &error) ||
                  !record(builder, (const char *[]){"main", "parse", NULL}, 30, &error) ||
                  !record(builder, (const char *[]){"main", "render", "escape", NULL}, 50, &error) ||
                  !record(builder, (const char *[]){"main", "parse", NULL}, 10, &error) ||
                  stackmill_builder_finish(builder, NULL, &profile, &error) ||
                  stackmill_write_path(profile, argv[1], NULL, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    stackmill_profile_free(profile);
    stackmill_builder_free(builder);
    return failed;
}
