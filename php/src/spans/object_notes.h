/* What PHP's objects do not tell, such as a statement's SQL. It is noted whether or not the job is sampled,
 * since a later one may be, and in memory of our own, so no object lives longer and memory_limit is as it
 * was.
 */
#ifndef SM_PHP_SPANS_OBJECT_NOTES_H
#define SM_PHP_SPANS_OBJECT_NOTES_H

#include <php.h>

#include "base/slice.h"

/* It does not keep the object alive. A new object can be taken for a dead one of its class. */
typedef struct sm_object_ref {
    zend_object *object;
    const zend_class_entry *class;
    uint32_t handle;
} sm_object_ref;

static inline sm_object_ref sm_object_ref_of(zend_object *object)
{
    return (sm_object_ref){object, object->ce, object->handle};
}

static inline bool sm_object_is_alive(sm_object_ref ref)
{
    return ref.object && EG(objects_store).object_buckets[ref.handle] == ref.object &&
           ref.object->ce == ref.class;
}

/* Both take a NULL object, which has no notes. A note stays valid until the next is set. Of those with a
 * name, only the newest thousands are kept. */
void sm_object_note_set(zend_object *object, sm_slice name, sm_slice text);
sm_slice sm_object_note(const zend_object *object, sm_slice name);

/* For RSHUTDOWN. */
void sm_object_notes_end_request(void);

#endif
