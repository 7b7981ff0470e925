/* Telling other tools' files, and the remedy for each. */
#include "read/foreign.h"

#include "base/error.h"

#define LEGACY_PPROF \
    "this is one of pprof's legacy forms; convert it with `go tool pprof -proto PROGRAM FILE > out.pb.gz`"
#define XDEBUG_HTML "this is Xdebug's HTML trace; record with xdebug.trace_format=1"
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

const char *sm_foreign_magic(sm_slice head)
{
    static const struct {
        size_t offset;
        const char *magic;
        size_t size;
        const char *advice;
    } known[] = {
        {0, MAGIC("2ELIFREP"),
         "this is a big-endian perf.data file; run `perf script -i FILE` and read its output"},
        {0, MAGIC("PERFFILE"),
         "this is a perf.data file of 2011 or before; run `perf script -i FILE` and read its output"},
        {0, MAGIC("<table class='xdebug-trace'"), XDEBUG_HTML},
        {0, MAGIC("<table style='hyphens"), XDEBUG_HTML},
        {0, MAGIC("\177ELF"),
         "this is a program, not a profile; record it with `stackmill record -- PROGRAM`"},
        {0, MAGIC("PK\3\4"), "this is a zip archive; unpack it first"},
        {0, MAGIC("7z\xbc\xaf\x27\x1c"), "this is a 7-Zip archive; unpack it first"},
        {257, MAGIC("ustar\0"), "this is a tar archive; unpack it first"},
        {257, MAGIC("ustar  \0"), "this is a tar archive; unpack it first"},
        {0, MAGIC("BZh"), "this is bzip2 data; pipe it in through `bzip2 -dc`"},
        {0, MAGIC("\x04\x22\x4d\x18"), "this is lz4 data; pipe it in through `lz4 -dc`"},
        {0, MAGIC("<?xml"),
         "this is XML, perhaps a finished flame graph; give the profile that it was made from"},
        {0, MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), LEGACY_PPROF}, /* gperftools' CPU profile */
        {0, MAGIC("\0\0\0\0\3\0\0\0"), LEGACY_PPROF},
        {0, MAGIC("heap profile: "), LEGACY_PPROF},
        {0, MAGIC("heap_v2/"),
         "this is jemalloc's heap profile; convert it with `jeprof --collapsed PROGRAM FILE`"},
        {0, MAGIC("goroutine profile: total "), LEGACY_PPROF},
        {0, MAGIC("threadcreate profile: total "), LEGACY_PPROF},
        {0, MAGIC("--- contention"), LEGACY_PPROF},
        {0, MAGIC("--- threadz "), LEGACY_PPROF},
        {0, MAGIC("--- heapz "), LEGACY_PPROF},
        {0, MAGIC("--- growthz "), LEGACY_PPROF},
        {0, MAGIC("--- mutex:"), LEGACY_PPROF},
        {0, MAGIC("gmon\1\0\0\0"),
         "this is gprof's gmon.out, which has no stacks; record with `perf record -g`"},
        {0, MAGIC("SIMPLEPERF"), "this is simpleperf's protobuf; give what its report_sample.py prints"},
        {0, MAGIC("Nettrace"),
         "this is a .NET trace; convert it with `dotnet-trace convert --format speedscope`"},
        {0, MAGIC("JAVA PROFILE 1.0"), "this is an HPROF file; record with Java Flight Recorder"},
        {0, MAGIC("SQLite format 3\0"), "this is an SQLite database; give the profile that it was made from"},
    };
    for (size_t i = 0; i < SM_COUNT(known); i++) {
        if (head.size >= known[i].offset + known[i].size &&
            memcmp(head.at + known[i].offset, known[i].magic, known[i].size) == 0)
            return known[i].advice;
    }
    return NULL;
}

const char *sm_foreign_report(sm_slice head)
{
    enum { TOP_BYTES = 4096 };
    static const char *const known[][2] = {
        {"Time and Allocation Profiling Report",
         "this is GHC's report; record with `+RTS -pj`, and have speedscope export that"},
        {"# Overhead  ", "this is what `perf report` prints; give what `perf script` prints"},
        {"# Children  ", "this is what `perf report` prints; give what `perf script` prints"},
        {"Performance counter stats for",
         "this is what `perf stat` prints, which has no stacks; use `perf record -g`"},
        {"Each sample counts as",
         "this is gprof's report, which has no stacks; record with `perf record -g`"},
        {"ncalls  tottime", "this is cProfile's report; save the profile with `python -m cProfile -o FILE`"},
        {"flat  flat%", "this is what `pprof -top` prints; give the profile itself"},
        {"-----------+------", "this is what `pprof -traces` prints; give the profile itself"},
        {"Profile data file '", "this is what callgrind_annotate prints; give the callgrind.out file"},
        {"ms_print arguments:", "this is what ms_print prints; give the massif.out file"},
        {"Analysis of sampling ",
         "this is what macOS's `sample` prints; fold it with stackcollapse-sample.awk"},
        {"Function Stack,CPU Time", "this is VTune's report; fold it with stackcollapse-vtune.pl"},
        {"Level,Function Name,", "this is Visual Studio's report; fold it with stackcollapse-vsprof.pl"},
        {"Self Weight\t", "this is a copy from Instruments; fold it with stackcollapse-instruments.pl"},
        {"Full thread dump ", "this is a Java thread dump; fold it with stackcollapse-jstack.pl"},
        {"--- Execution profile ---",
         "this is async-profiler's report; record with `-o collapsed` or `-o jfr`"},
        {"goroutine 1 [", "this is Go's dump of goroutines; fetch the profile without `debug=2`"},
        {"{\"type\": \"attached_probes\"", "this is bpftrace's JSON; run it without `-f json`"},
        {"v8-version,", "this is V8's tick log; record with `node --cpu-prof`"},
        {"{\"snapshot\":{\"meta\"", "this is a V8 heap snapshot; record with `node --heap-prof`"},
        {"<html",
         "this is a web page, perhaps a finished flame graph; give the profile that it was made from"},
    };
    for (size_t i = 0; i < SM_COUNT(known); i++) {
        if (sm_slice_find(sm_slice_head(head, TOP_BYTES), known[i][0]))
            return known[i][1];
    }
    return NULL;
}
