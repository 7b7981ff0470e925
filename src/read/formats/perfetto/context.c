/* The kinds of loss in a trace. */
#include "read/formats/perfetto/context.h"

#define STACK_LOST "; stacks that need it were lost"
#define ENDS_EARLY "; its heap profile ends early"

static const sm_damage_kind losses[] = {
    [SM_PERFETTO_LOST_PACKETS] = {"lost_packets",
                                  "packets were lost before this one; try a larger trace buffer"},
    [SM_PERFETTO_INVALID_STATE] = {"invalid_state",
                                   "this packet needs earlier ones that were lost; it was skipped"},
    [SM_PERFETTO_BAD_COMPRESSION] = {"bad_compression",
                                     "these compressed packets are corrupt; they were skipped"},
    [SM_PERFETTO_UNKNOWN_STRING] = {"unknown_string", "a string id is not defined" STACK_LOST},
    [SM_PERFETTO_UNKNOWN_MAPPING] = {"unknown_mapping", "a mapping id is not defined" STACK_LOST},
    [SM_PERFETTO_UNKNOWN_FRAME] = {"unknown_frame", "a frame id is not defined" STACK_LOST},
    [SM_PERFETTO_UNKNOWN_CALLSTACK] = {"unknown_callstack",
                                       "a callstack id is not defined; the stack was lost"},
    [SM_PERFETTO_EMPTY_CALLSTACK] = {"empty_callstack", "a callstack has no frames; the stack was lost"},
    [SM_PERFETTO_UNKNOWN_CONTEXT] =
        {"unknown_context",
         "the id of a sample's task, processor or counter is not defined; the sample counts without it"},
    [SM_PERFETTO_UNKNOWN_CLOCK] = {"unknown_clock",
                                   "no snapshot relates this clock to the trace's; the events have no time"},
    [SM_PERFETTO_KERNEL_RECORDS_LOST] =
        {"kernel_records_lost", "the kernel lost samples here; try a lower rate or more ring_buffer_pages"},
    [SM_PERFETTO_SAMPLE_SKIPPED] = {"sample_skipped",
                                    "the profiler did not unwind this sample; it counts without a stack"},
    [SM_PERFETTO_UNWIND_ERROR] =
        {"unwind_error", "the profiler could not unwind a whole stack; its outer frames are missing"},
    [SM_PERFETTO_UNPAIRED_SAMPLES] = {"unpaired_samples",
                                      "this packet has more stacks than times; the rest have no time"},
    [SM_PERFETTO_MIXED_WEIGHTS] =
        {"mixed_weights",
         "`weight` adds up counters of different units; the label `counter` tells them apart",
         .is_note = true},
    [SM_PERFETTO_DUMP_GAP] =
        {"heap_packet_missing",
         "a packet of a heap dump is missing before this one; its stacks keep their earlier values"},
    [SM_PERFETTO_DUMP_UNFINISHED] = {"heap_dump_unfinished",
                                     "a heap dump lacks its last packet; the answer is for what is there"},
    [SM_PERFETTO_COUNTER_WENT_DOWN] = {"heap_counter_went_down",
                                       "a running total in a heap dump went down; that sample was skipped"},
    [SM_PERFETTO_REJECTED_CONCURRENT] = {"heap_rejected_concurrent",
                                         "a process was being profiled already; it has no heap profile here"},
    [SM_PERFETTO_DISCONNECTED] = {"heap_disconnected", "a process left before the recording ended" ENDS_EARLY,
                                  .is_note = true},
    [SM_PERFETTO_BUFFER_OVERRAN] = {"heap_buffer_overran", "a process overran heapprofd's buffer" ENDS_EARLY},
    [SM_PERFETTO_BUFFER_CORRUPTED] = {"heap_buffer_corrupted",
                                      "a process corrupted heapprofd's buffer" ENDS_EARLY},
    [SM_PERFETTO_HIT_GUARDRAIL] = {"heap_hit_guardrail",
                                   "heapprofd reached its memory or CPU limit for a process" ENDS_EARLY},
    [SM_PERFETTO_CLIENT_ERROR] = {"heap_client_error", "heapprofd's client failed in a process" ENDS_EARLY},
};

sm_status sm_perfetto_count(sm_perfetto_context *context, sm_perfetto_loss loss)
{
    return sm_sink_damage(context->sink, &losses[loss]);
}

sm_status sm_perfetto_recover(sm_perfetto_context *context, sm_status status)
{
    if (!context->broken.fault)
        return status;
    sm_error text;
    sm_error_set(&text, "%s; the rest of the packet was skipped", sm_proto_fault_text(context->broken.fault));
    context->broken.fault = SM_PROTO_FINE;

    /* A fault in unpacked or stored bytes has no offset of its own. */
    uint64_t start = context->sink->place,
             within = (uintptr_t)context->broken.at - (uintptr_t)context->packet.at;
    context->sink->place += within < context->packet.size ? within : 0;
    status = sm_sink_damage(context->sink, &(sm_damage_kind){"bad_packet", text.message, false});
    context->sink->place = start;
    return status;
}
