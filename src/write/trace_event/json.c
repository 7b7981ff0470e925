/* The text of a Chrome trace-event file. Its times are microseconds, with fractions. */
#include "write/trace_event/json.h"

#include "base/number.h"
#include "codec/json/writer.h"

enum { NS_PER_US = 1000 };

static void begin_event(sm_trace_json *json, char phase)
{
    sm_buffer *text = &json->output->text;
    sm_buffer_text(text, json->has_event ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    sm_buffer_char(text, phase);
    sm_buffer_text(text, "\",\"pid\":");
    sm_buffer_i64(text, json->pid);
    sm_buffer_text(text, ",\"tid\":");
    sm_buffer_i64(text, json->tid);
    json->has_event = true;
}

void sm_trace_json_begin(sm_trace_json *json)
{
    sm_buffer_text(&json->output->text, "{\"traceEvents\":[");
}

void sm_trace_json_thread(sm_trace_json *json, int64_t pid, int64_t tid, sm_slice name)
{
    sm_buffer *text = &json->output->text;
    json->pid = pid;
    json->tid = tid;
    begin_event(json, 'M');
    sm_buffer_text(text, ",\"name\":\"thread_name\",\"args\":{\"name\":");
    sm_json_string(text, name);
    sm_buffer_text(text, "}}");
}

sm_status sm_trace_json_slice(sm_trace_json *json, sm_slice name, int64_t start_ns, int64_t duration_ns)
{
    sm_buffer *text = &json->output->text;
    begin_event(json, 'X');
    sm_buffer_text(text, ",\"ts\":");
    sm_buffer_quotient(text, start_ns, NS_PER_US);
    sm_buffer_text(text, ",\"dur\":");
    sm_buffer_quotient(text, duration_ns, NS_PER_US);
    sm_buffer_text(text, ",\"name\":");
    sm_json_string(text, name);
    sm_buffer_char(text, '}');
    return sm_output_spill(json->output, json->error);
}

sm_status sm_trace_json_end(sm_trace_json *json)
{
    sm_buffer_text(&json->output->text, "\n]}\n");
    return json->output->text.status;
}
