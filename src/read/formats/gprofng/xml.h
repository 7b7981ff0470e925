/* The collector's XML files: elements without a root, padded with NULs, and perhaps still growing. */
#ifndef SM_READ_FORMATS_GPROFNG_XML_H
#define SM_READ_FORMATS_GPROFNG_XML_H

#include "read/sink.h"

typedef struct sm_gprofng_element {
    const char *name;
    const char *const *attributes; /* names and values in turn, then NULL */
} sm_gprofng_element;

typedef struct sm_gprofng_xml_handler {
    void *context;
    sm_status (*start)(void *context, const sm_gprofng_element *element);
    /* Optional. `text` is what follows the last start tag. */
    sm_status (*end)(void *context, const char *name, sm_slice text);
} sm_gprofng_xml_handler;

/* Reads the file that the sink names, and keeps the sink's place at the line. Bad lines are damage. */
sm_status sm_gprofng_xml_read(sm_sink *sink, const sm_gprofng_xml_handler *handler);

/* Empty if it is absent; followed by a NUL. */
sm_slice sm_gprofng_attribute(const sm_gprofng_element *element, const char *name);
/* Decimal, or hexadecimal after "0x" or "+0x". */
bool sm_gprofng_number(const sm_gprofng_element *element, const char *name, uint64_t *value);
/* The attribute "tstamp". */
bool sm_gprofng_time(const sm_gprofng_element *element, int64_t *ns);

#endif
